"""Each part of the subset gives one value, of one type, on both engines."""

from datetime import date, datetime
from decimal import Decimal as D

import pytest

from retally.errors import PipelineError
from retally.pipeline.sql import compile_scalar

T = datetime.fromisoformat
SAMPLE = {
    "t": ("tinyint", 127),
    "i": ("int", -7),
    "zero": ("int", 0),
    "big": ("bigint", 2**63 - 1),
    "low": ("bigint", -(2**63)),
    "f": ("float", 0.1),
    "d": ("double", 2.675),
    "half": ("double", -2.5),
    "nought": ("double", 0.0),
    "m": ("decimal(8,2)", D("12.50")),
    "part": ("decimal(2,2)", D("-0.05")),
    "wide": ("decimal(38,2)", D("9" * 36 + ".99")),
    "fine": ("decimal(38,10)", D("1.0000000001")),
    "b": ("boolean", True),
    "s": ("string", " Straße 😀 "),
    "text": ("string", "a_b\\c\n%"),
    "e": ("string", ""),
    "day": ("date", date(2024, 1, 31)),
    "ts": ("timestamp", T("2024-11-03 01:30:15.120")),
    "old": ("timestamp", T("1969-12-31 23:59:58.5")),
    "ni": ("int", None),
    "ns": ("string", None),
}
COLUMNS = {name: type_ for name, (type_, _) in SAMPLE.items()}

ARITHMETIC = {
    "t * t": 16129,
    "t + 1 - i * 2": 142,
    "big - 1 + i": 2**63 - 9,
    "-i": 7,
    "- -t": 127,
    "low + big": -1,
    "abs(i)": 7,
    "abs(low + 1)": 2**63 - 1,
    "i / 2": -3.5,
    "i / zero": None,
    "d / nought": None,
    "m / 4": 3.125,
    "i DIV 2": -3,
    "big DIV 2": 2**62 - 1,
    "i DIV zero": None,
    "i % 3": -1,
    "i % zero": None,
    "low % (i + 6)": 0,
    "m % 4": D("0.50"),
    "m % zero": None,
    "half % 2": -0.5,
    "d % nought": None,
    "pmod(i, 3)": 2,
    "pmod(t, -5)": -3,
    "m * m": D("156.2500"),
    "m + 0.125": D("12.625"),
    "m * big": D("115292150460684697587.50"),
    "wide - m": D("9" * 34 + "87.49"),
    "fine + fine": D("2.0000000002"),
    "fine * fine": D("1.00000000020000000001"),
    "-m": D("-12.50"),
    "abs(part)": D("0.05"),
    "f * 2": 0.20000000298023224,
    "d * 1e2": 267.5,
    "i + 1L + 2.5BD": D("-3.5"),
    "ni + 1": None,
    "i + NULL": None,
    "nought * i": 0.0,
    "CAST(-nought AS float)": 0.0,
    "if(t < 0, big * t, 1)": 1,
    "round(d, 2)": 2.68,
    "round(d - d + 1.005, 2)": 1.01,
    "round(half)": -3.0,
    "round(half / 10)": 0.0,
    "round(m)": D("13"),
    "round(part, 1)": D("-0.1"),
    "round(t - 2, -1)": 130,
    "round(big * 1e10, 2)": 9.223372036854776e28,
    "floor(half)": -3,
    "ceil(m)": 13,
    "floor(part)": -1,
    "floor(big)": 2**63 - 1,
    "sign(i)": -1.0,
    "sqrt(t + 17)": 12.0,
    "sqrt(i)": None,
    "ln(zero)": None,
    "log10(t - 27)": 2.0,
    "log2(t + 1)": 7.0,
    "exp(zero)": 1.0,
    "power(i, 2)": 49.0,
}
LOGIC = {
    "i < t AND NOT b": False,
    "ni = 1 OR b": True,
    "ni = 1 AND b": None,
    "ni <=> NULL": True,
    "ni <=> i": False,
    "i IS DISTINCT FROM ni": True,
    "(ni = 1) IS NOT TRUE": True,
    "ns IS NULL AND s IS NOT NULL AND isnull(ni) AND isnotnull(i)": True,
    "t = 383": False,
    "t IN (383, -129)": False,
    "i IN (1, NULL)": None,
    "i NOT IN (1, 2)": True,
    "ni NOT IN (1, 2)": None,
    "m IN (12.5, 1)": True,
    "i BETWEEN -7 AND ni": None,
    "i NOT BETWEEN 0 AND ni": True,
    "i < 0 OR i > ni": True,
    "0 > i OR ni < i": True,
    "i >= zero AND i <= ni": False,
    "-9 BETWEEN i AND ni": False,
    "zero <= i AND ni >= i": False,
    "ni <=> ni": True,
    "i = ni OR i = -7": True,
    "i IN (ni, -7)": True,
    "i = '-7'": True,
    "d = 2.675": True,
    "f = 0.1": False,
    "-nought = nought": True,
    "big = 9223372036854775806.0": False,
    "s < 'a'": True,
    "e = ' '": False,
    "ts > '2024-11-03 01:30:15'": True,
    "day = '2024-01-31'": True,
    "day < ts": True,
    "CASE i WHEN 1 THEN 'a' WHEN -7 THEN 'b' END": "b",
    "CASE WHEN ni > 0 THEN m ELSE t END": D("127.00"),
    "CASE WHEN ni > 0 THEN TRUE END": None,
    "if(ni > 0, 1, d)": 2.675,
    "coalesce(ni, NULL, t)": 127,
    "nvl(ns, 'x')": "x",
    "nullif(i, -7)": None,
    "nullif(i, ni)": -7,
    "greatest(i, t, m)": D("127.00"),
    "least(i, ni)": None,
    "NULL": None,
}
CASTS = {
    "CAST(d AS int)": 2,
    "CAST(half AS tinyint)": -2,
    "CAST(m + 0.49 AS int)": 12,
    "CAST(low AS double)": -(2.0**63),
    "CAST(CAST(low AS double) AS bigint)": -(2**63),
    "CAST(CAST(low AS decimal(20,1)) AS bigint)": -(2**63),
    "CAST(d AS decimal(4,2))": D("2.68"),
    "CAST(d / 1e7 AS decimal(9,8))": D("0.00000027"),
    "CAST(part AS decimal(2,1))": D("-0.1"),
    "CAST(m AS decimal)": D("13"),
    "CAST(b AS int)": 1,
    "CAST(part AS boolean)": True,
    "CAST(m AS string)": "12.50",
    "CAST(part AS string)": "-0.05",
    "CAST(m - m AS string)": "0.00",
    "CAST(fine - 1 AS string)": "0.0000000001",
    "CAST(b AS string)": "TRUE",
    "CAST(ts AS string)": "2024-11-03 01:30:15.12",
    "CAST(CAST(day AS timestamp) AS string)": "2024-01-31 00:00:00",
    "CAST(old AS date)": date(1969, 12, 31),
    "CAST(e || ' -1.9 ' AS int)": -1,
    "CAST(e || '+5' AS int)": 5,
    "CAST(e || '300' AS tinyint)": None,
    "CAST(e || '0x10' AS int)": None,
    "CAST(e || '1e2' AS int)": None,
    "CAST(e || '1_0' AS double)": None,
    "CAST(e || 'NaN' AS double)": None,
    "CAST(e || '.5e1' AS double)": 5.0,
    "CAST(e || '1.005' AS decimal(4,2))": D("1.01"),
    "CAST(e || '100' AS decimal(4,2))": None,
    "CAST(e AS int)": None,
    "CAST(e || 'False' AS boolean)": False,
    "CAST(s AS boolean)": None,
    "CAST(e || '2024-02-30' AS date)": None,
    "CAST(e || '2024-02-30 00:00:00' AS timestamp)": None,
    "CAST(e || '2024-02-29 10:00:00' AS date)": date(2024, 2, 29),
    "CAST(e || '2024-02-29T10:00:00.5' AS timestamp)": T("2024-02-29 10:00:00.5"),
    "CAST(e || '2024-02-29' AS timestamp)": T("2024-02-29"),
    "CAST(e || 'infinity' AS timestamp)": None,
}
STRINGS = {
    "concat(e, 'it\\'s ${x} ', i, \"\\\\\")": "it's ${x} -7\\",
    "concat(e, '\\u00e9\\t;--')": "é\t;--",
    "concat(s, ns)": None,
    "concat_ws('-', e, ns, 'x', t)": "-x-127",
    "concat_ws(ns, e, s)": None,
    "length(s)": 10,
    "upper(s)": " STRASSE 😀 ",
    "lower(s || 'É')": " straße 😀 é",
    "lower(e || '\u0130\u0394\u03a3')": "i\u03b4\u03c3",
    "trim(s)": "Straße 😀",
    "ltrim(s)": "Straße 😀 ",
    "rtrim(e || 'a\u00a0\\t ')": "a\u00a0\t",
    "substr(s, 2, 5)": "Straß",
    "substr(s, 0, 2)": " S",
    "substr(s, -2)": "😀 ",
    "substr(s, 9, 1)": "😀",
    "substr(s, -11, 3)": "",
    "substr(s, 2, i)": "",
    "substr(s, 11)": "",
    "substr(s, ni)": None,
    "substr(s, 1, ni)": None,
    "replace(s, 'a', '$1')": " Str$1ße 😀 ",
    "replace(s, e, 'x')": " Straße 😀 ",
    "instr(s, 'e')": 7,
    "instr(s || 'z', 'z')": 11,
    "instr(s, e)": 1,
    "instr(e, e)": 1,
    "locate('q', s)": 0,
    "lpad(t, 6, 'ab')": "aba127",
    "rpad(s, 3, 'x')": " St",
    "rpad(s, 11, 'x')": " Straße 😀 x",
    "s LIKE '%tra_e%'": True,
    "s LIKE '%e _ '": True,
    "s NOT LIKE '%TRA%'": True,
    "s LIKE '.*'": False,
    "text LIKE 'a%c_\\\\%'": True,
    "text LIKE 'a_%'": True,
    "text LIKE 'a\\\\_b\\\\c%'": True,
    "s LIKE '\\\\_%'": False,
    "s LIKE '\\_%'": False,
    "ns LIKE '%'": None,
}
TIMES = {
    "timemachine(ts, 5, -12)": T("2024-11-03 00:30"),
    "timemachine(ts, 10080, 0)": T("2024-10-28"),
    "timemachine(old, 60, 0)": T("1969-12-31 23:00"),
    "timemachine(day, -i, zero)": T("2024-01-30 23:57"),
    "timemachine(ts, zero, 0)": None,
    "timemachine(ts, 5, ni)": None,
    "timemachine(NULL, 5, 0)": None,
    "timemachine('2017-04-17 16:26:13', 5, -12)": T("2017-04-17 15:25"),
    "year(ts) * 100 + month(day)": 202401,
    "quarter(ts)": 4,
    "day(old)": 31,
    "hour(ts) * 100 + minute(ts)": 130,
    "second(old)": 58,
    "hour(day)": 0,
    "dayofweek(ts)": 1,
    "weekofyear(old)": 1,
    "weekofyear(ts)": 44,
    "extract(minute FROM ts)": 30,
    "to_date(ts)": date(2024, 11, 3),
    "date_add(day, 30)": date(2024, 3, 1),
    "date_sub(ts, i)": date(2024, 11, 10),
    "datediff(day, old)": 19754,
    "last_day(ts)": date(2024, 11, 30),
    "trunc(ts, 'Q')": date(2024, 10, 1),
    "trunc(old, 'YYYY')": date(1969, 1, 1),
    "day + INTERVAL '1' MONTH": T("2024-02-29"),
    "ts - INTERVAL 1 YEAR": T("2023-11-03 01:30:15.120"),
    "ts - INTERVAL '25' HOUR": T("2024-11-02 00:30:15.120"),
    "old + INTERVAL 3 SECONDS": T("1970-01-01 00:00:01.5"),
    "unix_timestamp(old)": -2,
    "from_unixtime(i)": "1969-12-31 23:59:53",
    "from_unixtime(big)": None,
    "date_format(ts, 'd/M/yy hh:mm:ss.SSS')": "3/11/24 01:30:15.120",
    "from_utc_timestamp(ts, 'Asia/Kathmandu')": T("2024-11-03 07:15:15.120"),
    "to_utc_timestamp(ts, 'America/New_York')": T("2024-11-03 05:30:15.120"),
    "to_utc_timestamp(ts - INTERVAL 5711 HOURS, 'America/New_York')": T("2024-03-10 07:30:15.120"),
}


@pytest.fixture(scope="module")
def sample(engine):
    # The second row keeps Hive from taking a column's one value from its statistics.
    row = [value for _, value in SAMPLE.values()]
    engine.create("sample", {"id": "int", **COLUMNS}, [[1, *row], [2] + [None] * len(row)])
    return engine


def select(engine, expressions):
    items = ", ".join(f"{found.sql} AS c{i}" for i, found in enumerate(expressions))
    return f"SELECT {items} FROM sample WHERE id < 2"


# Hive runs a plain SELECT row by row, and one that sorts in vectors, by other code.
each_mode = pytest.mark.parametrize("suffix", ["", " ORDER BY id"], ids=["rows", "vectors"])
each_group = pytest.mark.parametrize(
    "cases",
    [ARITHMETIC, LOGIC, CASTS, STRINGS, TIMES],
    ids=["arithmetic", "logic", "casts", "strings", "times"],
)


@each_mode
@each_group
def test_values_and_types(sample, cases, suffix):
    compiled = [compile_scalar(text, COLUMNS, sample.dialect) for text in cases]
    [row] = sample.rows(select(sample, compiled) + suffix)
    wrong = {
        text: found
        for (text, expected), found in zip(cases.items(), row, strict=True)
        if found != expected or type(found) is not type(expected) or str(found) == "-0.0"
    }
    assert wrong == {}
    if not suffix:
        stored = dict(zip(cases, sample.types(select(sample, compiled)).values(), strict=True))
        assert stored == {text: found.type for text, found in zip(cases, compiled, strict=True)}


@each_mode
@each_group
def test_a_null_result_is_known_to_be_null(sample, cases, suffix):
    """An optimiser may assume that a result is NULL only if an operand is."""
    compiled = [compile_scalar(f"({text}) IS NULL", COLUMNS, sample.dialect) for text in cases]
    [row] = sample.rows(select(sample, compiled) + suffix)
    pairs = zip(cases.items(), row, strict=True)
    assert [text for (text, expected), is_null in pairs if is_null is not (expected is None)] == []


@each_mode
@pytest.mark.parametrize("cases", [LOGIC, STRINGS], ids=["logic", "strings"])
def test_conditions_as_filters(sample, cases, suffix):
    def passes(condition):
        where = compile_scalar(condition, COLUMNS, sample.dialect).sql
        return bool(sample.rows(f"SELECT id FROM sample WHERE id < 2 AND {where}{suffix}"))

    true = [f"({text})" for text, expected in cases.items() if expected is True]
    false = [f"({text})" for text, expected in cases.items() if expected is False]
    assert passes(" AND ".join([*true, *(f"NOT {text}" for text in false)]))
    assert not passes(" OR ".join([*false, *(f"NOT {text}" for text in true)]))


@pytest.mark.parametrize(
    ("text", "as_type"),
    [
        ("big + 1", None),
        ("low - 1", None),
        ("big * t", None),
        ("big + 1 - 1", None),
        ("-low", None),
        ("abs(low)", None),
        ("low DIV (i + 6)", None),
        ("wide + m", None),
        ("wide * 2", None),
        ("CAST(t + 1 AS tinyint)", None),
        ("CAST(big * 1e0 AS bigint)", None),
        ("CAST(wide AS bigint)", None),
        ("CAST(m AS decimal(3,2))", None),
        ("CAST(d * 1e39 AS float)", None),
        ("floor(d * 1e19)", None),
        ("t * t", "tinyint"),
        ("d * 100", "decimal(4,2)"),
        ("s", "int"),
    ],
)
def test_a_value_that_does_not_fit_fails(sample, text, as_type):
    compiled = compile_scalar(text, COLUMNS, sample.dialect, as_type)
    with pytest.raises(sample.error, match=r"(?i)overflow"):
        sample.rows(select(sample, [compiled]))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("rand()", r"rand\(\) is not supported"),
        ("uper(s)", r"nearest is upper\(\)"),
        ("current_timestamp", "not supported"),
        ("sum(i)", r"aggregate sum\(\) is not allowed"),
        ("(SELECT 1)", "not supported"),
        ("bigg + 1", "unknown column 'bigg'; the nearest is 'big'"),
        ("s + 1", "expected number, not string"),
        ("s > 1", "cannot mix int and string"),
        ("i AND b", "expected boolean"),
        ("CAST(d AS string)", "cast it to a decimal first"),
        ("CAST(ts AS int)", "cannot cast timestamp to int"),
        ("CAST(s AS varchar(3))", "unknown type"),
        ("length(s, s)", "cannot take 2"),
        ("ts > 'soon'", "'soon' is not a time"),
        ("timemachine(ts, 0, 0)", "at least 1"),
        ("from_utc_timestamp(ts, 'Europe/Pariss')", "nearest is 'Europe/Paris'"),
        ("i +", "syntax error"),
        ("'open", "cannot translate"),
        ("i; i", "one expression"),
        ("", "one expression"),
        ("(" * 2000 + "i" + ")" * 2000, "nested too deeply|syntax error"),
        (" + ".join("i" * 5000), "nested too deeply"),
        ("nullif(" * 25 + "i" + ", 1)" * 25, "too large"),
    ],
    ids=lambda value: value[:20],
)
@pytest.mark.parametrize("dialect", ["duckdb", "hive"])
def test_refusals(text, message, dialect):
    with pytest.raises(PipelineError, match=message):
        compile_scalar(text, COLUMNS, dialect)


def test_columns_are_found_whatever_their_case():
    assert compile_scalar("T + `Big`", COLUMNS, "hive").columns == {"t", "big"}


def test_overflow_checks_are_few():
    assert "overflow" not in compile_scalar("t * t + i * 1000", COLUMNS, "hive").sql
    assert len(compile_scalar(" + ".join(["big"] * 30), COLUMNS, "hive").sql) < 20_000
