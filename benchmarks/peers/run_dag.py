"""Triggers the DAG at URL, with the JSON params CONF, and waits until its run has succeeded."""

import json
import os
import sys
import time
from urllib.request import ProxyHandler, Request, build_opener

url, conf = sys.argv[1:]
headers = {
    "Authorization": f"Bearer {os.environ['BENCH_TOKEN']}",
    "Content-Type": "application/json",
}
opener = build_opener(ProxyHandler({}))


def ask(path: str, body: bytes | None = None) -> dict[str, str]:
    with opener.open(Request(f"{url}/dagRuns{path}", body, headers)) as response:
        return dict(json.load(response))


run = ask("", json.dumps({"logical_date": None, "conf": json.loads(conf)}).encode())
while run["state"] in ("queued", "running"):
    time.sleep(0.25)
    run = ask(f"/{run['dag_run_id']}")
sys.exit(None if run["state"] == "success" else f"{url}: {run['state']}")
