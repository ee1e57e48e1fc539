"""Mixed reads, writes and reloads against one server: no request may fail, and memory stays level.

Usage: soak.py [SECONDS]        60 by default; needs only the built command.
"""

import collections
import http.client
import json
import random
import signal
import statistics
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from server import scratch, seqrec, serving, train

CLIENTS, RELOAD_SECONDS, ALLOWED_GROWTH = 8, 0.5, 1.1


def client(number, address, items, deadline):
    rng, counts = random.Random(number), collections.Counter()
    connection = http.client.HTTPConnection(address, timeout=60)

    def ask(kind, method, path, body, status=200):
        connection.request(method, path, json.dumps(body), {"Content-Type": "application/json"})
        response = connection.getresponse()
        reply = json.load(response)
        assert response.status == status, (kind, response.status, reply)
        counts[kind] += 1
        return reply

    while time.monotonic() < deadline:
        user, history = f"soak-{number}-{rng.random()}", rng.sample(items, rng.randint(1, 60))
        events = [{"user": user, "item": item} for item in history]
        assert ask("writes", "POST", "/v1/events", {"events": events})["added"] == len(events)
        for _ in range(10):
            stored = ask("reads", "POST", "/v1/recommend", {"user": user})
            bare = ask("reads", "POST", "/v1/recommend", {"history": history})
            assert stored == bare or stored["model_version"] != bare["model_version"]
        ask("refusals", "POST", "/v1/recommend", {"user": user, "k": 0}, status=400)
        assert ask("erasures", "DELETE", "/v1/users", {"user": user})["erased"] == len(events)
        connection.close()  # The next request opens another.
    return counts


def resident_megabytes(process):
    status = Path(f"/proc/{process.pid}/status").read_text()
    return int(status.split("VmRSS:")[1].split()[0]) / 1024


def main(seconds):
    with scratch() as folder:
        log, database, served = folder / "log.csv", folder / "log.db", folder / "served"
        seqrec("sample", "-o", log, "--users", 3000, "--items", 12000, "--events", 30000)
        seqrec("ingest", log, "-o", database)
        files = [train(database, model, "--eval-every", 0) for model in ("sasrec", "sasrec-bft")]
        files.append(log)  # Not a model, so every third reload must be refused.
        popular = seqrec("recommend", files[0], "--history", "", "-k", 5000)
        items = [entry["item"] for entry in popular["items"]]
        served.symlink_to(files[0])
        with (
            serving(served, database, stderr=subprocess.DEVNULL) as (process, url),
            ThreadPoolExecutor(CLIENTS) as pool,
        ):
            address, deadline = url.removeprefix("http://"), time.monotonic() + seconds
            clients = [pool.submit(client, n, address, items, deadline) for n in range(CLIENTS)]
            memory = []
            while time.monotonic() < deadline:
                time.sleep(RELOAD_SECONDS)
                memory.append(resident_megabytes(process))
                (folder / "next").symlink_to(files[len(memory) % 3])
                (folder / "next").replace(served)
                process.send_signal(signal.SIGHUP)
            print(dict(sum((one.result() for one in clients), collections.Counter())))
            connection = http.client.HTTPConnection(address)
            connection.request("GET", "/metrics")
            metrics = connection.getresponse().read().decode().splitlines()
    reloads = [line for line in metrics if line.startswith("seqrec_reloads_total")]
    print(*reloads, *(line for line in metrics if '_sum{route="/v1' in line), sep="\n")
    assert all(int(line.split()[1]) >= len(memory) // 4 for line in reloads)
    size = len(memory) // 4
    quarters = [statistics.median(memory[i * size : (i + 1) * size]) for i in range(4)]
    print("resident MB, the median of each quarter:", *(f"{value:.1f}" for value in quarters))
    assert quarters[3] <= ALLOWED_GROWTH * quarters[1], "memory grew"


if __name__ == "__main__":
    main(float(sys.argv[1]) if len(sys.argv) > 1 else 60)
