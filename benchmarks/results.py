"""Keeps the small result files of benchmarks/results/, and writes the tables of docs/results.md.

    python3 benchmarks/results.py collect DIR... --hardware TEXT
    python3 benchmarks/results.py trials NAME (DIR | TRIAL.flags)...
    python3 benchmarks/results.py page [--check]
    python3 benchmarks/results.py picture TABLE ROW... -o FILE.svg

The page and the picture come from the result files alone. docs/benchmarking.md tells the rest.
"""

import argparse
import sys
from pathlib import Path

from scoreboard import collect, page, picture, trials
from scoreboard.files import Refusal, Store

ROOT = Path(__file__).resolve().parent.parent


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--results", type=Path, default=ROOT / "benchmarks/results", metavar="DIR")
    commands = parser.add_subparsers(dest="command", required=True)

    one = commands.add_parser("collect", help="keep each test table of `seqrec bench` folders")
    one.add_argument("folders", type=Path, nargs="+", metavar="DIR")
    one.add_argument("--hardware", required=True, help="the processor or GPU that they ran on")
    one.add_argument("--replace", action="store_true", help="even if a file would lose runs")

    one = commands.add_parser("trials", help="keep the validation scores of one search")
    one.add_argument("name")
    one.add_argument("sources", type=Path, nargs="+", metavar="DIR|TRIAL.flags")

    one = commands.add_parser("page", help="write the tables between the page's markers")
    one.add_argument("page", type=Path, nargs="?", default=ROOT / "docs/results.md")
    one.add_argument("--check", action="store_true", help="only fail if the page is out of date")

    one = commands.add_parser("picture", help="draw rare items against the rest, as SVG")
    one.add_argument("table")
    one.add_argument("rows", nargs="+", metavar="ROW")
    one.add_argument("-o", "--output", type=Path, required=True)
    one.add_argument("--title", help="the name of the dataset, if not the table's")
    return parser.parse_args()


def write_page(store: Store, path: Path, check: bool) -> None:
    old = path.read_text(encoding="utf-8")
    new = page.fill(old, store)
    if new != old and check:
        raise Refusal(f"{path} is out of date; run benchmarks/results.py page")
    if new != old:
        path.write_text(new, encoding="utf-8")


def main() -> None:
    given = parse_arguments()
    store = Store(given.results)
    try:
        if given.command == "collect":
            collect.collect(store, given.folders, given.hardware, given.replace)
        elif given.command == "trials":
            trials.collect(store, given.name, given.sources)
        elif given.command == "page":
            write_page(store, given.page, given.check)
        else:
            drawing = picture.draw(store, given.table, given.rows, given.title)
            given.output.write_text(drawing, encoding="utf-8")
    except (Refusal, OSError) as error:
        sys.exit(f"results.py: {error}")


if __name__ == "__main__":
    main()
