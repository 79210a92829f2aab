"""The functions of the subset, by their names in Hive."""

from collections.abc import Callable, Sequence
from functools import partial
from inspect import signature

from retally.errors import PipelineError
from retally.pipeline.sql import arithmetic, logic, maths, strings, times
from retally.pipeline.sql.terms import OutsideSubset, Term

FUNCTIONS: dict[str, Callable[..., Term]] = {
    "if": logic.if_,
    "coalesce": logic.coalesce,
    "nvl": logic.coalesce,
    "nullif": logic.nullif,
    "isnull": logic.is_null,
    "isnotnull": logic.is_not_null,
    **{name: partial(logic.extreme, name) for name in ("greatest", "least")},
    "abs": arithmetic.absolute,
    "mod": arithmetic.remainder,
    "pmod": arithmetic.positive_remainder,
    **{name: partial(maths.to_whole, name) for name in ("floor", "ceil", "ceiling")},
    "round": maths.round_,
    "sign": maths.sign,
    "sqrt": maths.sqrt,
    "exp": maths.exp,
    **{name: partial(maths.logarithm, name) for name in ("ln", "log10", "log2")},
    **dict.fromkeys(("pow", "power"), maths.power),
    "concat": strings.concat,
    "concat_ws": strings.concat_ws,
    "length": strings.length,
    **dict.fromkeys(("upper", "ucase"), strings.upper),
    **dict.fromkeys(("lower", "lcase"), strings.lower),
    **{name: partial(strings.trim, name) for name in ("trim", "ltrim", "rtrim")},
    **{name: partial(strings.pad, name) for name in ("lpad", "rpad")},
    **dict.fromkeys(("substr", "substring"), strings.substr),
    "replace": strings.replace,
    "instr": strings.instr,
    "locate": strings.locate,
    "timemachine": times.timemachine,
    **{name: partial(times.part, name) for name in times.PARTS},
    "dayofmonth": partial(times.part, "day"),
    **dict.fromkeys(("to_date", "date"), times.to_date),
    "date_add": times.date_add,
    "date_sub": times.date_sub,
    "datediff": times.datediff,
    "last_day": times.last_day,
    "trunc": times.trunc,
    "date_format": times.date_format,
    **dict.fromkeys(("unix_timestamp", "to_unix_timestamp"), times.unix_timestamp),
    "from_unixtime": times.from_unixtime,
    "from_utc_timestamp": times.from_utc_timestamp,
    "to_utc_timestamp": times.to_utc_timestamp,
}


def call(name: str, arguments: Sequence[Term]) -> Term:
    function = FUNCTIONS[name]
    try:
        signature(function).bind(*arguments)
    except TypeError:
        raise OutsideSubset(f"{name}() cannot take {len(arguments)} argument(s)") from None
    try:
        return function(*arguments)
    except PipelineError as error:
        raise type(error)(f"{name}(): {error}") from None
