"""Where a copy's rows lie in HBase, and which keys a query need read. This is a stored format."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import date, datetime, time
from operator import call
from typing import Any
from zlib import crc32

from retally.clients.hbase_cells import codec_of
from retally.pipeline import spec
from retally.pipeline.buckets import Buckets, Interval
from retally.pipeline.compile_hbase import KeyPart, key_parts
from retally.pipeline.plan import Columns, Copy

type Values = Sequence[Any]
"""A row, in the order of the relation's columns."""
type Cells = dict[bytes, bytes]

MAX_QUANTA = 400
"""A range of more quanta than this is one scan, and not one each."""
_NULL, _EMPTY = b"\\N", b"\\E"
_SECONDS, _DAYS = Buckets.parse("1s"), Buckets.parse("1d")


@dataclass(frozen=True)
class Reads:
    """The keys that hold at least the rows that are wanted."""

    pinned: frozenset[str]
    """The columns whose filters narrowed them."""
    ranges: Sequence[tuple[bytes, bytes]] = ()
    """From a key up to, but without, another. An empty one is no bound."""
    key: bytes | None = None
    """The one row to get, in place of ranges."""


class RowKey:
    """Keys differ whenever their parts do, whatever the values hold."""

    def __init__(
        self, parts: Sequence[KeyPart], columns: Columns, target: spec.HBaseTarget, salt: int | None
    ) -> None:
        self.parts = parts
        self._types = columns
        self._separator = target.separator.encode()
        self._special = re.compile(b"[%s]" % re.escape(b"\\" + self._separator))
        self._codecs = [codec_of(columns[part.column], target.encoding) for part in parts]
        self._positions = [list(columns).index(part.column) for part in parts]
        self._encoders = [self._encoder(at) for at in range(len(parts))]
        self._packed = [at for at, codec in enumerate(self._codecs) if codec.width]
        digits = len(str((salt or 1) - 1))
        marks = (
            bytes([n]) if target.encoding == "binary" else b"%0*d" % (digits, n)
            for n in range(salt or 0)
        )
        self.salts = [mark + self._separator for mark in marks]

    def of(self, row: Values) -> bytes:
        return self._whole([row[at] for at in self._positions])

    def plan(self, equal: Mapping[str, Any], time_column: str | None, interval: Interval) -> Reads:
        """Follows the key's parts from the left, for as long as the filters say what they are."""
        if all(part.column in equal for part in self.parts):
            return Reads(frozenset(equal), key=self._whole([equal[p.column] for p in self.parts]))
        pinned: set[str] = set()
        ranges = list(self._ranges(0, b"", equal, time_column, interval, pinned))
        if not (self.salts and pinned):
            return Reads(frozenset(pinned), ranges)
        salted = [(s + a, s + b if b else _after(s)) for s in self.salts for a, b in ranges]
        return Reads(frozenset(pinned), salted)

    def _ranges(
        self,
        at: int,
        prefix: bytes,
        equal: Mapping[str, Any],
        time_column: str | None,
        interval: Interval,
        pinned: set[str],
    ) -> Iterator[tuple[bytes, bytes]]:
        part, encode, is_last = self.parts[at], self._encoders[at], at == len(self.parts) - 1

        def within(value: object, times: Interval) -> Iterator[tuple[bytes, bytes]]:
            longer = prefix + encode(value) + self._separator
            return self._ranges(at + 1, longer, equal, time_column, times, pinned)

        if part.column in equal and not is_last:
            pinned.add(part.column)
            yield from within(equal[part.column], interval)
        elif part.column == time_column and not interval.is_unbounded:
            pinned.add(part.column)
            narrows = not is_last and self.parts[at + 1].column in {time_column, *equal}
            if part.quantum and narrows and (quanta := self._quanta(part, interval)):
                for each in quanta:
                    yield from within(self._typed(part, each.start), each.intersect(interval))
            else:
                yield self._between(at, prefix, interval)
        else:
            yield prefix, _after(prefix)

    def _quanta(self, part: KeyPart, interval: Interval) -> list[Interval]:
        """Those that the interval touches, unless they are too many."""
        assert part.quantum
        if not (interval.start and interval.end):
            return []
        buckets, quanta = self._steps(part), list[Interval]()
        start = buckets.floor(interval.start)
        while start < interval.end and len(quanta) <= MAX_QUANTA:
            quanta.append(Interval(start, start := buckets.end(start)))
        return quanta if len(quanta) <= MAX_QUANTA else []

    def _between(self, at: int, prefix: bytes, interval: Interval) -> tuple[bytes, bytes]:
        """As text, times sort in order to the second, but a fraction sorts before a separator."""
        part, encode = self.parts[at], self._encoders[at]
        whole = self._steps(part).widen(interval)
        start = encode(self._typed(part, whole.start)) if whole.start else b""
        if not whole.end or whole.end.year == datetime.max.year:
            return prefix + start, _after(prefix)
        return prefix + start, prefix + encode(self._typed(part, whole.end))

    def _steps(self, part: KeyPart) -> Buckets:
        if self._types[part.column] == "date":
            return part.quantum if part.quantum and part.quantum.is_whole_days else _DAYS
        return part.quantum or _SECONDS

    def _typed(self, part: KeyPart, instant: datetime | None) -> date | None:
        return instant.date() if instant and self._types[part.column] == "date" else instant

    def _whole(self, values: Values) -> bytes:
        parts = list(map(call, self._encoders, values, strict=True))
        # Every pattern of a packed part is some value, so its NULL is told after the last part.
        if self._packed:
            parts += [_NULL + b"%d" % at for at in self._packed if values[at] is None]
        key = self._separator.join(parts) or _EMPTY
        return self.salts[crc32(key) % len(self.salts)] + key if self.salts else key

    def _encoder(self, at: int) -> Callable[[Any], bytes]:
        part, (encode, _, width), special = self.parts[at], self._codecs[at], self._special
        if width:
            return lambda value: bytes(width) if value is None else encode(value)

        def text(value: Any) -> bytes:
            if value is None:
                return _NULL
            if part.quantum:
                value = self._typed(part, self._steps(part).floor(as_instant(value)))
            data = encode(value)
            return special.sub(rb"\\\g<0>", data) if special.search(data) else data

        return text


@dataclass(frozen=True)
class Sheet:
    """One HBase table of a copy: its own, or an index."""

    table: str
    key: RowKey
    columns: Sequence[bytes]
    """Each `family:qualifier` that a row can have."""
    cells: Callable[[Values], Cells]


class Layout:
    """An index has a row for each of the copy's, led by the column's value, that holds its key."""

    def __init__(self, copy: Copy) -> None:
        assert isinstance(copy.target, spec.HBaseTarget)
        self.target = target = copy.target
        self.family = target.family.encode()
        self.marker = self.family + b":_retally"
        """Names the writer, in a family that is shared or a row that would have no cells."""
        self.pointer = self.family + b":key"
        types = copy.relation.columns
        self.columns = {name: f"{target.family}:{name}".encode() for name in types}
        self.codecs = {name: codec_of(type_, target.encoding) for name, type_ in types.items()}
        self._fields = [(self.columns[name], self.codecs[name].encode) for name in types]
        parts = key_parts(target, copy.relation)
        key = RowKey(parts, types, target, target.salt)
        self.main = Sheet(target.table, key, list(self.columns.values()), self._cells)
        self.indexes = [
            Sheet(
                f"{target.table}__by_{column}",
                RowKey(list(dict.fromkeys([KeyPart(column), *parts])), types, target, None),
                [self.pointer],
                lambda row: {self.pointer: key.of(row)},
            )
            for column in dict.fromkeys(target.indexes)
        ]

    @property
    def sheets(self) -> list[Sheet]:
        return [self.main, *self.indexes]

    def plan(
        self, equal: Mapping[str, Any], time_column: str | None, interval: Interval
    ) -> tuple[Sheet, Reads]:
        """The table whose key uses most of the filters. The copy's own wins a tie."""
        plans = [(sheet, sheet.key.plan(equal, time_column, interval)) for sheet in self.sheets]
        return max(plans, key=lambda plan: (plan[1].key is not None, len(plan[1].pinned)))

    def _cells(self, row: Values) -> Cells:
        fields = zip(self._fields, row, strict=False)
        return {column: encode(value) for (column, encode), value in fields if value is not None}


def as_instant(value: date) -> datetime:
    return value if isinstance(value, datetime) else datetime.combine(value, time())


def _after(prefix: bytes) -> bytes:
    """The first key that sorts after all those with a prefix."""
    stem = prefix.rstrip(b"\xff")
    return stem and stem[:-1] + bytes([stem[-1] + 1])
