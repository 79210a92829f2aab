"""Asks the REST API: `URL COUNT` that often in turn, or `URL COUNT COMMAND...` from that many
clients at once while the command runs. The answers go to answers.json, and any error fails it.
"""

import json
import os
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from urllib.request import ProxyHandler, Request, build_opener

url, count, *command = sys.argv[1:]
request = Request(url, headers={"Authorization": f"Bearer {os.environ['BENCH_TOKEN']}"})
opener = build_opener(ProxyHandler({}))


def ask() -> dict[str, object]:
    started = time.perf_counter()
    with opener.open(request) as response:
        return {**json.load(response), "seconds": time.perf_counter() - started}


def keep_asking(load: subprocess.Popen[bytes]) -> list[dict[str, object]]:
    answers = [ask()]
    while load.poll() is None:
        answers.append(ask())
    return answers


if command:
    with subprocess.Popen(command) as load, ThreadPoolExecutor(int(count)) as pool:
        answers = [a for each in pool.map(keep_asking, [load] * int(count)) for a in each]
    if load.returncode:
        sys.exit(load.returncode)
else:
    answers = [ask() for _ in range(int(count))]
with Path("answers.json").open("a") as file:
    file.writelines(f"{json.dumps(answer)}\n" for answer in answers)
