"""However rows are split, ordered and repeated, the tables equal a plain recompute in Python."""

import json
import statistics
from collections import defaultdict
from datetime import timedelta

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from retally.pipeline.shape import PLACEHOLDER
from tests.contract.tables import SALES_HEADER, at, orders, rollup, sales
from tests.support import Project

START = at("06 00:00")
SHOPS = st.sampled_from(["a", "b", None])
QUANTITIES = st.none() | st.integers(-5, 5)
QUICK = settings(
    max_examples=8, derandomize=True, deadline=None, suppress_health_check=list(HealthCheck)
)


@st.composite
def deliveries(draw, rows):
    """All the rows, some of them twice, shuffled into files that arrive over several runs."""
    shuffled = draw(st.permutations(rows + draw(st.lists(st.sampled_from(rows), max_size=4))))
    runs = defaultdict(lambda: defaultdict(list))
    for row in shuffled:
        runs[draw(st.integers(0, 3))][draw(st.integers(0, 1))].append(row)
    return [list(files.values()) for files in runs.values()]


def _deliver(project, data, rows, name, lines):
    for run, files in enumerate(data.draw(deliveries(rows))):
        for number, file in enumerate(files):
            project.write(name.format(f"{9 - run}-{number}"), *lines(file))
        project.run()


def _grouped(rows, key):
    groups = defaultdict(list)
    for row in rows:
        groups[key(row)].append(row[-1])
    return {key: (len(all_), [q for q in all_ if q is not None]) for key, all_ in groups.items()}


def _table(project, query, width):
    return {row[:width]: row[width:] for row in project.rows(query)}


@QUICK
@given(
    st.data(), st.lists(st.tuples(st.integers(0, 3000), SHOPS, QUANTITIES), min_size=6, max_size=25)
)
def test_rollups_equal_a_recompute(tmp_path_factory, data, drawn):
    project = Project(tmp_path_factory.mktemp("events"))
    folded = {"n": "count(*)", "total": "sum(qty)", "low": "min(qty)", "mean": "avg(qty)"}
    whole = {"kinds": "count(distinct qty)", "median": "percentile(qty, 0.5)"}
    project.define(
        sales=sales(),
        slots=rollup(every="6h", by=["shop"], measures=folded),
        spread=rollup(every="1d", measures=whole),
        totals=rollup("slots", by=["shop"], measures={"n": "sum(n)", "total": "sum(total)"}),
    )
    rows = [
        (id_, START + timedelta(minutes=minute), *rest) for id_, (minute, *rest) in enumerate(drawn)
    ]

    def lines(file):
        return [SALES_HEADER, *(",".join("" if v is None else str(v) for v in row) for row in file)]

    _deliver(project, data, rows, "in/{}.csv", lines)

    slots = _grouped(
        rows, lambda row: (row[1].replace(hour=row[1].hour // 6 * 6, minute=0), row[2])
    )
    assert _table(project, "SELECT * FROM slots", 2) == {
        key: (n, sum(q), min(q), pytest.approx(statistics.mean(q))) if q else (n, None, None, None)
        for key, (n, q) in slots.items()
    }
    days = _grouped(rows, lambda row: (row[1].replace(hour=0, minute=0),))
    assert _table(project, "SELECT * FROM spread", 1) == {
        key: (len(set(q)), statistics.median(q) if q else None) for key, (_, q) in days.items()
    }
    assert _table(project, "SELECT * FROM totals", 1) == {
        key: (n, sum(q) if q else None)
        for key, (n, q) in _grouped(rows, lambda row: (row[2],)).items()
    }


def _replayed(log):
    state, last_real = {}, {}
    for _, op, id_, shop, qty in log:
        if op == "t":
            state.clear()
        elif op == "d":
            state.pop(id_, None)
        else:
            if shop != PLACEHOLDER:
                last_real[id_] = shop
            state[id_] = (last_real.get(id_), qty)
    return state


@pytest.mark.parametrize(
    ("ops", "shops"),
    [("cuud", SHOPS), ("ccuuuuddt", SHOPS | st.just(PLACEHOLDER))],
    ids=["whole rows", "any"],
)
@QUICK
@given(st.data())
def test_a_log_in_any_order_equals_its_replay_in_sequence(tmp_path_factory, ops, shops, data):
    project = Project(tmp_path_factory.mktemp("changes"))
    project.define(
        orders=orders(log="debezium"),
        folded=rollup("orders", by=["shop"]),
        recomputed=rollup("orders", by=["shop"], measures={"top": "max(qty)"}),
    )
    operation = st.tuples(st.sampled_from(ops), st.integers(1, 4), shops, QUANTITIES)
    log = [
        (lsn, *op)
        for lsn, op in enumerate(data.draw(st.lists(operation, min_size=6, max_size=25)), 1)
    ]

    def lines(file):
        for lsn, op, id_, shop, qty in file:
            image = (
                {"before": {"id": id_}}
                if op == "d"
                else {"after": {"id": id_, "shop": shop, "qty": qty}}
            )
            yield json.dumps({"op": op, "source": {"lsn": lsn}} | ({} if op == "t" else image))

    _deliver(project, data, log, "log/{}.jsonl", lines)

    state = _replayed(log)
    groups = _grouped(state.values(), lambda row: (row[0],))
    assert _table(project, "SELECT * FROM orders", 1) == {(id_,): row for id_, row in state.items()}
    assert _table(project, "SELECT * FROM folded", 1) == {
        key: (n, sum(q) if q else None) for key, (n, q) in groups.items()
    }
    assert _table(project, "SELECT * FROM recomputed", 1) == {
        key: (max(q, default=None),) for key, (_, q) in groups.items()
    }
