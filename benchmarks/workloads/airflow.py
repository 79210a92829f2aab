"""What the benchmarks that go through Airflow's REST API share."""

import os

import httpx
import tenacity

patiently = tenacity.retry(
    wait=tenacity.wait_fixed(1), stop=tenacity.stop_after_delay(300), reraise=True
)


@patiently
def log_in(url: str, password: str) -> None:
    """Leaves the token in BENCH_TOKEN, where the timed clients find it."""
    login = {"username": "admin", "password": password}
    answer = httpx.post(f"{url}/auth/token", json=login, trust_env=False)
    os.environ["BENCH_TOKEN"] = answer.json()["access_token"]
