"""Whatever serves a query, the answer is that of the table's own rows."""

import random
from datetime import datetime, timedelta
from decimal import Decimal

import pytest

from retally.pipeline.buckets import Buckets
from retally.query.aggregate.question import parse_question
from retally.query.aggregate.routing import from_warehouse
from tests.api.asking import FUNCTIONS, by_hand, events, listed, rollup

NEW_YORK = "America/New_York"
START = datetime(2025, 3, 6)  # New York's clocks change on the 9th.
COLUMNS = {
    "ts": "timestamp",
    "truck": "string",
    "fuel": "string",
    "depot": "int",
    "mpg": "double",
    "miles": "bigint",
    "cost": "decimal(8,2)",
}
NUMBERS = ("mpg", "miles", "cost")
SUMS = {f"{f}_{c}": f"{f}({c})" for f in ("sum", "count") for c in NUMBERS} | {"n": "count(*)"}
ENDS = {f"{f}_{c}": f"{f}({c})" for f in ("min", "max") for c in NUMBERS}
STACKED = {name: f"sum({name})" for name in SUMS} | {name: f"{name[:3]}({name})" for name in ENDS}
ROLLUPS = {
    "hourly": rollup("trips", every="1h", by=["truck", "fuel", "depot"], measures=SUMS | ENDS),
    "local": rollup("hourly", every="1d", timezone=NEW_YORK, by=["truck"], measures=STACKED),
    "billed": rollup("trips", every="1d", by=["fuel"], measures=SUMS, close_after="1h"),
    "over_billed": rollup("billed", by=["fuel"], measures={n: f"sum({n})" for n in SUMS}),
    "means": rollup("trips", by=[{"lorry": "truck"}], measures={c: f"avg({c})" for c in NUMBERS}),
    "joined": rollup("trips", every="6h", join=["depots"], by=["depot", "city"], measures=SUMS),
    "diesel": rollup("trips", every="1d", by=["depot"], where="fuel = 'diesel'", measures=SUMS),
    "long": rollup("trips", by=["truck", "fuel", "depot"], where="miles > 50", measures=SUMS),
    "folded": rollup("trips", by=[{"truck": "upper(truck)"}], measures=SUMS | ENDS),
    "doubled": rollup("trips", by=["depot"], measures={"sum_mpg": "sum(mpg * 2)"}),
}
NEVER_EXACT = {"over_billed", "long", "folded"}
DEPOTS = {
    "kind": "lookup",
    "source": {"files": "depots.csv"},
    "columns": {"depot": "int", "city": "string"},
    "key": ["depot"],
}
VALUES = {
    "truck": ["a", "A", "b'c", None],
    "fuel": ["diesel", "blend", None],
    "depot": [1, 2, 3, None],
}


def trip(dice):
    numbers = {
        "mpg": dice.uniform(-2, 9),
        "miles": dice.randrange(100),
        "cost": Decimal(dice.randrange(-500, 5000)).scaleb(-2),
    }
    return {
        "ts": START + timedelta(minutes=dice.randrange(0, 6 * 1440, 20)),
        **{name: dice.choice(values) for name, values in VALUES.items()},
        **{name: None if dice.random() < 0.3 else value for name, value in numbers.items()},
    }


def check(warehouse, pipeline, dice, rows):
    function = dice.choice(list(FUNCTIONS))
    field = dice.choice(NUMBERS if function in ("sum", "avg") else [*NUMBERS, "depot", "ts"])
    field = "*" if function == "count" and dice.random() < 0.3 else field
    by, options = dice.choice([*VALUES, *VALUES, "ts"]), {}
    zone = dice.choice(["UTC", "UTC", NEW_YORK, "Asia/Kathmandu"])
    edges = Buckets.parse(dice.choice(["20m", "1h", "1d", "1d"]), zone)
    if dice.random() < 0.4:
        options["from"] = edges.floor(START + timedelta(days=dice.uniform(0, 3)))
        rows = [row for row in rows if row["ts"] >= options["from"]]
    if dice.random() < 0.4:
        options["to"] = edges.ceil(START + timedelta(days=dice.uniform(3, 6)))
        rows = [row for row in rows if row["ts"] < options["to"]]
    if dice.random() < 0.4:
        column = dice.choice([*VALUES, "fuel"])
        value = dice.choice(VALUES[column])
        options[column] = r"\N" if value is None else value
        rows = [row for row in rows if row[column] == value]
    if every := dice.choice([None, None, None, "30m", "1h", "1d", "1w"]):
        options |= {"every": every, "timezone": zone}

    def key_of(row):
        bucket = (Buckets.parse(every, zone).floor(row["ts"]),) if every else ()
        return bucket if every and by == "ts" else (row[by], *bucket)

    query = f"trips/{function}/{field}/by/{by}", [(k, str(v)) for k, v in options.items()]
    answer = from_warehouse(warehouse, pipeline, parse_question(pipeline, *query))
    assert listed(answer) == by_hand(rows, function, field, key_of), (query, answer.served_from)
    return answer.served_from


def sources(project, dice, rows, questions):
    pipeline = project.pipeline
    with project.warehouse() as warehouse:
        return {check(warehouse, pipeline, dice, rows) for _ in range(questions)}


def load(project, dice, name, count):
    rows = [trip(dice) for _ in range(count)]
    lines = (",".join("" if v is None else str(v) for v in row.values()) for row in rows)
    project.write(f"in/{name}.csv", ",".join(COLUMNS), *lines)
    return rows


@pytest.mark.parametrize("keep", [None, "3d"])
def test_a_routed_answer_is_that_of_the_rows(embedded, keep):
    dice = random.Random(8)
    embedded.define(trips=events(COLUMNS, keep=keep), depots=DEPOTS, **ROLLUPS)
    embedded.write("depots.csv", "depot,city", "1,Oslo", "2,Oslo")
    for name in range(2):  # The second file is late for the buckets that the first closed.
        load(embedded, dice, name, 200)
        embedded.run()
    rows = [dict(zip(COLUMNS, row, strict=True)) for row in embedded.rows("SELECT * FROM trips")]
    assert (len(rows) < 400) == bool(keep)
    assert embedded.rows("SELECT * FROM billed_adjustments")
    used = sources(embedded, dice, rows, 100 if keep else 400)
    expected = {"trips", "hourly", "billed"} if keep else {"trips", *ROLLUPS} - NEVER_EXACT
    assert expected <= used <= {"trips", *ROLLUPS} - NEVER_EXACT


@pytest.mark.service
def test_a_routed_answer_is_that_of_the_rows_on_hive(on_hive):
    dice = random.Random(8)
    on_hive.define(trips=events(COLUMNS), **{n: ROLLUPS[n] for n in ("hourly", "local")})
    rows = load(on_hive, dice, "only", 200)
    on_hive.run()
    assert sources(on_hive, dice, rows, 14) >= {"trips", "hourly"}
