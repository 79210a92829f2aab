"""JSON lines. A survey of the rows' keys tells where each input is, however it is spelled."""

import json
import re
from collections import defaultdict, deque
from collections.abc import Iterable, Iterator, Sequence

import duckdb

from retally.pipeline.types import exact_digits
from retally.sources.json_rows import as_lines
from retally.sources.scans import (
    MAX_COLUMNS,
    MAX_JSON_NESTING,
    MAX_JSON_ROW,
    Job,
    Part,
    Scan,
    UnreadableError,
    file_fault,
    fold,
)

type Steps = tuple[str, ...]
"""The keys and array positions that lead to a value."""
type Keys = dict[Steps, dict[str, None]]
"""The keys that a file's rows have, in order, under each object that was looked at."""

_DOUBLE_DIGITS = 15


def plan(job: Job, parts: Sequence[Part]) -> Iterator[Scan]:
    ready = []
    for part in parts:
        with part.attempt():
            as_lines(job, part)
            ready.append(part)
    if ready:
        yield from _scan(job, ready)


def _scan(job: Job, parts: list[Part]) -> Iterator[Scan]:
    try:
        keys = _survey(job, parts)
    except duckdb.Error as error:
        fault = file_fault(error)
        if len(parts) > 1:
            yield from _scan(job, parts[: len(parts) // 2])
            yield from _scan(job, parts[len(parts) // 2 :])
            return
        with parts[0].attempt():
            deque(parts[0].walk(), maxlen=0)  # It names the line that is past a limit.
            raise UnreadableError(f"it is damaged: {fault}") from error
        return
    places: dict[str, dict[Steps, None]] = defaultdict(dict)
    for part in parts:
        found = {each.name: _places(keys[part.index], each.paths) for each in job.inputs}
        for name, spellings in found.items():
            places[name] |= dict.fromkeys(spellings)
        part.outcome.ignored = _ignored(keys[part.index], found.values())
        if keys[part.index].get(()):
            part.missing = job.missing(name for name, spellings in found.items() if spellings)
    numbers = {each.name: exact_digits(each.type) for each in job.inputs}
    exact = {
        steps[-1]
        for name, digits in numbers.items()
        if digits and digits[0] > _DOUBLE_DIGITS
        for steps in places[name]
    }
    pointers = {name: list(map(_pointer, spellings)) for name, spellings in places.items()}
    yield Scan(
        format="json",
        parts=parts,
        options={
            "found": {name: each for name, each in pointers.items() if each},
            "pointers": list(dict.fromkeys(p for each in pointers.values() for p in each)),
            "exact": "|".join(re.escape(json.dumps(key, ensure_ascii=False)) for key in exact),
            "limit": MAX_JSON_ROW,
            "nesting": MAX_JSON_NESTING,
        },
    )


def _survey(job: Job, parts: list[Part]) -> dict[int, Keys]:
    """The keys of each file's rows, wherever an input may be."""
    keys: dict[int, Keys] = {part.index: defaultdict(dict) for part in parts}
    wanted = {fold(step) for each in job.inputs for p in each.paths for step in (p, *p.split("."))}
    paths = [tuple(path.split(".")) for each in job.inputs for path in each.paths]
    parents = {steps[:depth] for steps in paths for depth in range(len(steps))}
    folded = {tuple(map(fold, steps)) for steps in parents}
    looked: set[Steps] = set()
    # Another round is needed only if a file spells an object's name in its own way.
    while todo := sorted(parents - looked):
        looked |= parents
        pointers = list(map(_pointer, todo))
        result = job.run("survey_json", parts=parts, pointers=pointers, limit=MAX_JSON_ROW)
        while rows := result.fetchmany(1000):
            for position, lists in rows:
                part = parts[position]
                for parent, names in zip(todo, lists or (), strict=False):
                    with part.attempt():
                        _note_keys(keys[part.index][parent], names or [], wanted)
        parents |= {
            steps
            for each in keys.values()
            for parent, names in each.items()
            for steps in ((*parent, name) for name in names)
            if tuple(map(fold, steps)) in folded
        }
    return keys


def _note_keys(seen: dict[str, None], names: list[str], wanted: set[str]) -> None:
    if len(seen) <= MAX_COLUMNS:
        seen.update(dict.fromkeys(names))
    if len(seen) > MAX_COLUMNS:
        raise UnreadableError(f"it has more than {MAX_COLUMNS} columns, which is the limit")
    used = [name for name in map(fold, names) if name in wanted]
    if len(used) > len(set(used)):
        raise UnreadableError(f"a row has the key '{max(used, key=used.count)}' more than once")


def _places(keys: Keys, paths: Iterable[str], parent: Steps = ()) -> list[Steps]:
    """Every spelling of the paths that the file has. A key may itself hold dots."""
    found = []
    for path in paths:
        step, _, rest = path.partition(".")
        names = keys.get(parent) or ([step] if parent and step.isdigit() else [])
        for name in names:
            if fold(name) == fold(path):
                found.append((*parent, name))
            elif rest and fold(name) == fold(step):
                found += _places(keys, [rest], (*parent, name))
    return found


def _ignored(keys: Keys, found: Iterable[list[Steps]]) -> list[str]:
    used = {steps[: n + 1] for each in found for steps in each for n in range(len(steps))}
    return [
        ".".join((*parent, name))
        for parent, names in keys.items()
        for name in sorted(names)
        if (*parent, name) not in used
    ]


def _pointer(steps: Steps) -> str:
    return "".join("/" + step.replace("~", "~0").replace("/", "~1") for step in steps)
