"""Runs schemathesis, with all its checks, against the server's own /openapi.json.

Usage: openapi.py [EXAMPLES]        100 an operation by default; needs `pip install schemathesis`.
"""

import subprocess
import sys

from server import make_shop, scratch, serving, train

KEY = "a key for this check"
# No schema can say that `times` is as long as `history`, or that a string is a date. The server
# answers 422 to those, and 400 only to what breaks the schema.
CONFIG = """
[checks.positive_data_acceptance]
expected-statuses = ["200", "422"]
[checks.negative_data_rejection]
expected-statuses = ["400", "401", "404", "405", "413", "415"]
"""

with scratch() as folder:
    database = make_shop(folder, [f"Item {item}" for item in range(50)])
    (folder / "schemathesis.toml").write_text(CONFIG)
    with serving(train(database, "sasrec-bft", "--dim", 16), database, KEY) as (_, url):
        examples = sys.argv[1] if len(sys.argv) > 1 else "100"
        command = [sys.executable, "-m", "schemathesis.cli", "run", f"{url}/openapi.json"]
        command += ["--checks", "all", "--max-examples", examples, "--seed", "1"]
        command += ["--header", f"Authorization: Bearer {KEY}"]
        subprocess.run(command, cwd=folder, check=True, timeout=900)
