import random
from datetime import date, datetime
from decimal import ROUND_HALF_UP, Context, Decimal

import pytest

BAD = "bad"
NOON = datetime(2026, 3, 14, 12)
VALUES = [
    ("tinyint", {"127": 127, " -5 ": -5, "+1": 1, "1.0": 1, "007": 7, "1e2": 100, "\u22123": -3}),
    ("tinyint", dict.fromkeys(["128", "1.5", "0x10", "0b1", "1_0"], BAD)),
    ("tinyint", dict.fromkeys(["15e-1", "-", ".", "true", "1 1", "- "], BAD)),
    ("bigint", {"9007199254740993.0": 9007199254740993, "1.23457E+11": BAD, "1e999": BAD}),
    ({"type": "int", "round": True}, {"2.5": 3, "-2.5": -3, "2.49": 2, "5e-2": 0, "0x1": BAD}),
    ("decimal(4,2)", {".5": Decimal("0.5"), "1.230": Decimal("1.23"), "1.234": BAD, "100": BAD}),
    ("decimal(4,2)", {"1_0": BAD, "1e-3": BAD, "1e1": 10, "-": BAD, ".": BAD, "NaN": BAD}),
    ("double", {"1e3": 1000.0, " .5": 0.5, "1_0": BAD, "NaN": BAD, "-inf": BAD, "1e999": BAD}),
    ("float", {"0.5": 0.5, "1e39": BAD}),
    ("boolean", {"TRUE": True, "f": False, " Yes": True, "0": False, "2": BAD}),
    ("timestamp", dict.fromkeys([
        "2026-03-14T12:00:00Z", "2026-03-14 14:00:00+02", "2026-03-14T06:30:00.000-05:30",
        "2026-03-14T13:00+0100", "2026/03/14 12:00", "14.03.2026 12:00:00 UTC",
        "14 Mar 2026 12:00 PM", "3/14/2026 12:00", "2026-03-14 12:00:00.0000009"], NOON)),
    ("timestamp", dict.fromkeys([
        "03/04/2026", "14.03.26", "26-03-14", "epoch", "infinity", "2026-02-30 00:00:00",
        "2026-03-14 12:00:00 EST", "0000-01-01 00:00:00", "1773489600", "2026-03-14 13:00 PM",
        "2026-03-14 12:00:+1", "2026-03-14 12:00:00+99:00"], BAD)),
    ("date", {"2026-3-14": NOON.date(), "20260314": NOON.date(), "0001-01-01": date.min}),
    ("date", {"2026-03-14 00:00:00": NOON.date(), "2026-03-14 12:00:00": BAD}),
    ({"type": "date", "format": "%d/%m/%Y"}, {"03/04/2026": date(2026, 4, 3), "03/04/26": BAD}),
    ({"type": "timestamp", "format": "%H%z %d%m%y"}, {"14+0200 140326": NOON, "epoch": BAD}),
    ({"type": "timestamp", "format": "epoch_s"}, {
        "1773489600": NOON, "-0.5": datetime(1969, 12, 31, 23, 59, 59, 500000),
        "1773489600000": BAD, "9223372036854775807": BAD}),
    ({"type": "timestamp", "format": "epoch_ns"}, {"1773489600000000999": NOON}),
]  # fmt: skip


def read_each(bench, column, texts, source=None):
    rows = "".join(f"{number}|{text}\n" for number, text in enumerate(texts))
    bench.read({"a.csv": f"id|v\n{rows}"}, {"id": "int", "v": column}, source)
    found = dict(bench.rows())
    assert len(found) + len(bench.bad()) == len(texts)
    return {text: found.get(number, BAD) for number, text in enumerate(texts)}


@pytest.mark.parametrize(("column", "expected"), VALUES)
def test_a_value_fits_or_fails_alike_alone_and_among_others(bench, column, expected):
    assert read_each(bench, column, list(expected)) == expected
    for text, value in expected.items():
        assert read_each(bench, column, [text]) == {text: value}


@pytest.mark.parametrize("rounds", [False, True])
@pytest.mark.parametrize(("precision", "scale"), [(4, 2), (9, 0), (18, 6), (38, 10)])
def test_decimals_agree_with_python(bench, precision, scale, rounds):
    pick, exact = random.Random(precision), Context(prec=200, rounding=ROUND_HALF_UP)

    def digits(most):
        return "".join(pick.choices("000014599", k=pick.randint(0, most)))

    def expected(text):
        value = exact.quantize(Decimal(text), Decimal(1).scaleb(-scale))
        fits = value.copy_abs() < 10 ** (precision - scale) and (rounds or value == Decimal(text))
        return value if fits else BAD

    texts = {
        f"{pick.choice(['', '-'])}0{digits(precision - scale + 1)}.{digits(scale + 3)}"
        + pick.choice(["", "", f"e{pick.randint(-9, 9)}"])
        for _ in range(1500)
    }
    column = {"type": f"decimal({precision},{scale})", "round": rounds}
    plain = [text for text in texts if "e" not in text and expected(text) != BAD]
    for each in (sorted(texts), sorted(plain)):
        assert read_each(bench, column, each) == {text: expected(text) for text in each}


def test_a_decimal_comma_leaves_no_room_for_a_point(bench):
    expected = {"4,5": 4.5, "1.234": BAD, "1.234,5": BAD}
    for type_ in ("double", "decimal(8,3)"):
        assert read_each(bench, type_, list(expected), {"decimal": ","}) == expected
        assert read_each(bench, type_, ["1.234"], {"decimal": ","}) == {"1.234": BAD}


def test_local_times_take_the_earlier_instant_and_offsets_win(bench):
    expected = {
        "2024-10-27 02:30:00": datetime(2024, 10, 27, 0, 30),
        "2024-10-27 03:30:00": datetime(2024, 10, 27, 2, 30),
        "2024-03-31 02:30:00": datetime(2024, 3, 31, 1, 30),
        "2024-03-31 03:30:00": datetime(2024, 3, 31, 1, 30),
        "01.07.2024": datetime(2024, 6, 30, 22),
        "2024-07-01T00:00:00Z": datetime(2024, 7, 1),
        "2024-07-01 00:00:00-01": datetime(2024, 7, 1, 1),
    }
    assert read_each(bench, "timestamp", list(expected), {"timezone": "Europe/Berlin"}) == expected


def test_negative_zero_is_zero(bench):
    assert str(read_each(bench, "double", ["-0.0"])["-0.0"]) == "0.0"


def test_an_ambiguous_date_asks_for_a_format(bench):
    read_each(bench, "date", ["03/04/2026"])
    assert "column v: '03/04/2026' does not fit date: set `format`" in bench.bad()[0][1]


def test_expressions_follow_each_other_and_an_overflow_is_a_bad_row(bench):
    columns = {
        "n": "bigint",
        "twice": {"type": "bigint", "expr": "n * 2"},
        "small": {"type": "int", "expr": "CASE WHEN twice > 9 THEN error('no') ELSE twice END"},
    }
    bench.read({"a.csv": "n,x\n1,x\n,x\n5,x\n9223372036854775807,x\n"}, columns)
    assert bench.rows() == [(1, 2, 2), (None, None, None)]
    assert [(line, why.split(":")[0]) for line, why in bench.bad()] == [
        (4, "column small"),
        (5, "column twice"),
    ]


@pytest.mark.parametrize("number", ["1,500", "1.500", "1\xa0500"])
def test_thousands_separators_are_named(bench, number):
    bench.read({"a.csv": f"n;m\n{number};1\n"}, {"n": "int", "m": "int"})
    [(_, reason)] = bench.bad()
    assert "without thousands separators" in reason
