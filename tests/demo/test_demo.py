"""The demo. Its Airflow is slow to start, so that and the rest are tested apart."""

import csv
import os
from contextlib import contextmanager
from datetime import datetime

import pytest

from retally.cli import demo, main
from retally.clients.connections import from_environment
from retally.demo import install_examples, write_hour
from retally.demo.reports import REPORTS, ask
from retally.demo.sandbox import sandbox
from retally.errors import ServiceError
from retally.pipeline.load import load_pipeline
from retally.runner import Runner


@contextmanager
def without_airflow(folder):
    def run(name, _):
        Runner(load_pipeline(folder / "dags" / f"{name}.yaml"), from_environment).run().check()

    yield run


def test_every_report_has_rows_and_the_loss_is_the_files_own(tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(demo, "sandbox", without_airflow)
    assert main(["demo", "--keep", str(tmp_path / "kept")]) == 0
    printed, dags = " ".join(capsys.readouterr().out.split()), tmp_path / "kept" / "dags"

    for name, statement, title in REPORTS:
        assert title in printed
        assert ask(load_pipeline(dags / f"{name}.yaml"), statement, hour=demo.HOURS[-1])[1]
    are_late = [
        datetime.fromisoformat(row["call_ts"]) < datetime.fromisoformat(file.stem)
        for file in (dags / "landing" / "cdr").iterdir()
        for row in csv.DictReader(file.read_text().splitlines())
    ]
    landed, lost = len(are_late), sum(are_late)
    assert lost > 0
    assert f"window {landed} {landed - lost} {lost} Retally {landed} {landed} 0" in printed
    assert printed.count("equals a recompute") == 5
    assert not (tmp_path / "home").exists()


def test_it_keeps_out_of_a_folder_in_use(tmp_path, capsys):
    (tmp_path / "mine").touch()
    assert main(["demo", "--keep", str(tmp_path)]) == 2
    assert "is not empty" in capsys.readouterr().err


def test_the_sandbox_is_private_and_quiet_and_tells_of_failure(tmp_path, monkeypatch, capfd):
    users_database = tmp_path / "users.db"
    monkeypatch.setenv("AIRFLOW__DATABASE__SQL_ALCHEMY_CONN", f"sqlite:///{users_database}")
    dags, hour = tmp_path / "dags", datetime(2026, 1, 5, 9)
    install_examples(dags, ["truck_mileage"])
    write_hour(dags, hour, calls=1)
    bad = dags / "landing" / "truck_mileage" / "bad.jsonl"
    bad.write_text("{")
    os.utime(bad, (0, 0))
    with sandbox(tmp_path) as run, pytest.raises(ServiceError, match=r"(?s)bad\.jsonl is held"):
        run("truck_mileage", hour)
    assert (tmp_path / "warehouse" / "truck_mileage.duckdb").exists()
    assert not users_database.exists()
    assert capfd.readouterr() == ("", "")
