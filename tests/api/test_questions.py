"""Filters, refusals and the command line."""

import json
from concurrent.futures import ThreadPoolExecutor
from datetime import date, datetime
from decimal import Decimal
from urllib.parse import urlencode

import pytest

from retally.cli import main
from retally.errors import PipelineError, UnknownName
from retally.query.aggregate.answer import MAX_GROUPS
from tests.api.asking import ask, events, listed, rollup

NASTY = "x' OR '1'='1 \\ ${env:HOME} --"
TYPED = {
    "store": ("string", NASTY, NASTY),
    "flag": ("boolean", "TRUE", True),
    "small": ("tinyint", "-128", -128),
    "big": ("bigint", "9007199254740993", 9007199254740993),
    "single": ("float", "0.1", 0.10000000149011612),
    "wide": ("double", "0.1", 0.1),
    "price": ("decimal(6,2)", "1.5", Decimal("1.50")),
    "day": ("date", "2025-01-06", date(2025, 1, 6)),
    "ts": ("timestamp", "2025-01-06 09:00:00.25", datetime(2025, 1, 6, 9, 0, 0, 250_000)),
}
COLUMNS = {name: type_ for name, (type_, _, _) in TYPED.items()}


def load(project):
    project.define(things=events(COLUMNS))
    full = ",".join(text for _, text, _ in TYPED.values())
    project.write("in/1.csv", ",".join(COLUMNS), full, ",,,,,,,,2025-01-07 00:00:00")
    project.run()


def test_filters_and_keys_have_their_columns_types(project):
    load(project)
    filters = urlencode({f"eq.{name}": text for name, (_, text, _) in TYPED.items()})
    for name in ("store", "single", "price", "day") if project.engine == "hive" else TYPED:
        assert listed(ask(project, f"things/count/*/by/{name}?{filters}")) == [(TYPED[name][2], 1)]
    assert listed(ask(project, "Things/MAX/Price/by/flag")) == [
        (None, None),
        (True, Decimal("1.5")),
    ]
    assert listed(ask(project, r"things/count/big/by/flag?day=\N")) == [(None, 0)]


@pytest.mark.parametrize(
    ("query", "message"),
    [
        ("things/count/*", "TABLE/FUNCTION/FIELD/by/FIELD"),
        ("things/sum/store/by/flag", "sum needs a number, and 'store' is a string"),
        ("things/count/*/by/flag?small=128", "small: '128' is not a value of type tinyint"),
        ("things/count/*/by/flag?big=1 OR 1=1", "not a value of type bigint"),
        ("things/count/*/by/flag?wide=nan", "not a value of type double"),
        ("things/count/*/by/flag?single=1e300", "not a value of type float"),
        ("things/count/*/by/flag?price=1.005", "not a value of type decimal"),
        ("things/count/*/by/flag?price=1e999999999", "not a value of type decimal"),
        ("things/count/*/by/flag?price=nan", "not a value of type decimal"),
        ("things/count/*/by/flag?flag=", "not a value of type boolean"),
        ("things/count/*/by/flag?big=1&eq.big=2", "given twice"),
        ("things/count/*/by/flag?every=1h&every=1d", "given twice"),
        ("things/count/*/by/flag?from=soon", "from: 'soon' is not a time"),
        ("things/count/*/by/flag?from=2025-02-01&to=2025-01-01", "is empty"),
        ("things/count/*/by/flag?every=0", "cannot be 0 wide"),
        ("things/count/*/by/flag?every=1d&timezone=Mars", "Mars"),
        ("things/count/*/by/flag?timezone=UTC", "needs `every`"),
        ("things/count/*/by/flag?store=hbase", "things has no HBase copy or source"),
    ],
)
def test_a_wrong_query_is_refused_before_anything_is_read(embedded, query, message):
    embedded.define(things=events(COLUMNS))
    with pytest.raises(PipelineError, match=message):
        ask(embedded, query)


@pytest.mark.parametrize(
    ("query", "valid"),
    [
        ("thing/count/*/by/flag", "things"),
        ("things/median/big/by/flag", "avg"),
        ("things/sum/*/by/flag", "big"),
        ("things/sum/big/by/_batch", "flag"),
        ("things/sum/big/by/flag?falg=true", "flag"),
    ],
)
def test_an_unknown_name_comes_with_the_valid_ones(embedded, query, valid):
    embedded.define(things=events(COLUMNS))
    with pytest.raises(UnknownName) as raised:
        ask(embedded, query)
    assert valid in raised.value.valid


def test_one_group_too_many_is_refused(embedded):
    embedded.define(hits=events({"ts": "timestamp", "id": "int"}))
    lines = (f"2025-01-0{1 + (n > 0)},{n}" for n in range(MAX_GROUPS + 1))
    embedded.write("in/1.csv", "ts,id", *lines)
    embedded.run()
    assert len(ask(embedded, "hits/count/*/by/id?from=2025-01-02").nodes) == MAX_GROUPS
    with pytest.raises(PipelineError, match="more than 10,000 groups"):
        ask(embedded, "hits/count/*/by/id")


def test_the_command_prints_json(embedded, capsys):
    load(embedded)
    assert main(["aggregate", str(embedded.path), "things/sum/price/by/flag?every=1d"]) == 0
    printed = json.loads(capsys.readouterr().out)
    assert datetime.fromisoformat(printed.pop("as_of"))
    assert printed == {
        "nodes": [
            {"key": None, "time": "2025-01-07 00:00:00", "value": None},
            {"key": True, "time": "2025-01-06 00:00:00", "value": 1.5},
        ],
        "served_from": "things",
    }
    assert main(["aggregate", str(embedded.path), "things/sum/prize/by/flag"]) == 2
    assert "the nearest is 'price'" in capsys.readouterr().err


def test_threads_that_query_and_a_load_never_fail_each_other(embedded):
    embedded.define(
        hits=events({"ts": "timestamp", "page": "string"}),
        hourly=rollup("hits", every="1h", by=["page"], measures={"n": "count(*)"}),
    )

    def land(number):
        embedded.write(f"in/{number}.csv", "ts,page", *[f"2025-01-06 0{number}:00:00,a"] * 10)
        embedded.run()

    def watch(_):
        seen = [0]
        while seen[-1] < 40 and not (loading.done() and loading.exception()):
            seen.append(ask(embedded, "hits/count/*/by/page").nodes[0].value)
        return seen

    land(0)
    with ThreadPoolExecutor(9) as pool:
        loading = pool.submit(lambda: [land(number) for number in (1, 2, 3)])
        watched = list(pool.map(watch, range(8)))
    loading.result()
    assert all(seen == sorted(seen) and set(seen) <= {0, 10, 20, 30, 40} for seen in watched)
