from datetime import date, datetime, timedelta

import duckdb
import pytest

from retally.demo import feeds, write_hour
from retally.demo.calls import write_calls

HOUR = datetime(2026, 1, 5, 9)
DAY_OF_HOURS = [HOUR + number * feeds.HOUR for number in range(24)]


def test_the_seed_alone_decides_the_files(tmp_path):
    def files(name, seed):
        write_hour(tmp_path / name, HOUR, seed=seed, calls=500)
        found = (tmp_path / name).glob("landing/*/*")
        return {file.parent.name: file.read_bytes() for file in found}

    first, again, other = files("a", 1), files("b", 1), files("c", 2)
    assert first == again
    assert {name for name in first if first[name] == other[name]} == {"geography"}


def test_call_records_are_like_real_ones(tmp_path):
    write_calls(tmp_path / "calls.csv", HOUR, HOUR + timedelta(hours=1), seed=0, calls=20_000)
    calls = duckdb.connect().read_csv(str(tmp_path / "calls.csv"))

    def value(expression):
        return calls.aggregate(expression).fetchall()[0][0]

    assert value("count(*) - sum(early_event)") == value("count_if(rte = 1)") == 20_000
    assert value("count(*) - count(DISTINCT id)") == 0
    assert value("count_if(rte = 2) / 20000") == pytest.approx(0.25, abs=0.01)
    assert value("sum(cnct) / 20000") == pytest.approx(0.55, abs=0.02)
    assert value("count_if(early_event + cnct > 1 OR (cnct = 1) = (duration IS NULL))") == 0
    burst = f"FILTER (call_ts < TIMESTAMP '{HOUR - feeds.HOUR}')"
    assert value(f"count(*) {burst} / count(*)") == pytest.approx(0.005, abs=0.002)
    assert value(f"max(call_ts) {burst} - min(call_ts) {burst}") < timedelta(minutes=11)
    assert value("min(call_ts)") >= HOUR - timedelta(hours=48)


@pytest.mark.parametrize("log", [feeds.active_user_log, feeds.user_activity_log])
def test_an_op_log_comes_out_of_order_but_whole(log):
    rows = [row for hour in DAY_OF_HOURS for row in log(hour, 0)]
    ids = [row["row_id"] for row in rows if HOUR <= row["op_timestamp"] < DAY_OF_HOURS[-2]]
    assert ids != sorted(ids)
    assert sorted(ids) == list(range(min(ids), max(ids) + 1))
    assert {row["op"] for row in rows} == {"insert", "update", "delete"}


def test_a_failed_drive_is_not_seen_again():
    failed = set()
    for day in range(1, 11):
        rows = list(feeds.drive_days(date(2026, 1, day), 0))
        assert not failed & {row["serial_number"] for row in rows}
        failed |= {row["serial_number"] for row in rows if row["failure"]}
    assert failed
