"""Takes off what wraps a file's content: gzip, and any encoding but UTF-8."""

import codecs
import gzip
import re
import shutil
import zlib
from pathlib import Path, PurePosixPath

from retally.sources import scans
from retally.sources.scans import CHUNK, Job, Part, UnreadableError, undecodable

_FORMATS = {
    **dict.fromkeys((".csv", ".tsv", ".tab", ".psv", ".txt"), "csv"),
    **dict.fromkeys((".json", ".jsonl", ".ndjson", ".geojson"), "json"),
    **dict.fromkeys((".parquet", ".parq", ".pq"), "parquet"),
}
_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
    codecs.BOM_UTF8: "utf-8",
}
# DuckDB takes wildcards and backslashes in a path as a pattern.
_ORDINARY_PATH = re.compile(r"[\w /.,=+@:()-]+")


def unpack(job: Job, part: Part) -> str:
    """Points the part at plain content that DuckDB can open, and returns its format."""
    kind = _format(job, part.name)
    head = _head(part.path)
    if head.startswith(b"\x1f\x8b"):
        part.path = _gunzip(part.path, job.spool())
        head = _head(part.path)
    elif not head and part.name.lower().endswith(".gz"):
        raise UnreadableError("it is cut short: a gzip file cannot be empty")
    if kind != "parquet":
        marked = (name for mark, name in _MARKS.items() if head.startswith(mark))
        encoding = next(marked, job.source.encoding or "utf-8")
        if codecs.lookup(encoding).name not in ("utf-8", "utf-8-sig"):
            part.path = _transcode(part.path, encoding, job.spool())
    if not _ORDINARY_PATH.fullmatch(str(part.path)):
        link = job.spool()
        link.symlink_to(part.path)
        part.path = link
    return kind


def format_of(name: str) -> str | None:
    """The format that a file's extension tells, if it does."""
    return _FORMATS.get(
        PurePosixPath(name.lower().removesuffix(".gz").removesuffix(".gzip")).suffix
    )


def _format(job: Job, name: str) -> str:
    source = job.source
    implied = "json" if source.records else "csv" if source.fields or source.delimiter else None
    if kind := source.format or format_of(name) or implied:
        return kind
    raise UnreadableError("its extension does not tell its format: set `format` on the source")


def _head(path: Path) -> bytes:
    with path.open("rb", buffering=0) as stream:
        return stream.read(4)


def _gunzip(path: Path, target: Path) -> Path:
    allowed = max(path.stat().st_size * scans.MAX_EXPANSION, scans.EXPANSION_FLOOR)
    limit = min(allowed, scans.MAX_UNPACKED)
    try:
        with gzip.open(path) as packed, target.open("wb") as plain:
            while chunk := packed.read(CHUNK):
                plain.write(chunk)
                if plain.tell() > limit:
                    target.unlink()
                    raise UnreadableError(f"it unpacks to more than its limit of {limit >> 20} MiB")
    except (EOFError, gzip.BadGzipFile, zlib.error) as error:
        raise UnreadableError(f"the gzip file is cut short or damaged: {error}") from error
    return target


def _transcode(path: Path, encoding: str, target: Path) -> Path:
    try:
        with (
            path.open(encoding=encoding, newline="") as text,
            target.open("w", encoding="utf-8", newline="") as plain,
        ):
            shutil.copyfileobj(text, plain, CHUNK)
    except UnicodeDecodeError as error:
        raise undecodable(path, encoding) from error
    except UnicodeError as error:
        raise UnreadableError(f"{error}: check `encoding` on the source") from error
    return target
