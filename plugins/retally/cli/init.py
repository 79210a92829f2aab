"""`retally init`."""

import shlex
from pathlib import Path

from retally.scaffold.write import scaffold


def init(file: str, name: str | None, into: str, encoding: str | None, dates: str | None) -> None:
    written = scaffold(Path(file), Path(into), name=name, encoding=encoding, dates=dates)
    draft, pipeline = written.draft, shlex.quote(str(written.pipeline))
    print(f"Wrote {written.pipeline} and {written.dag}, which read {draft.source.files}")
    for doubt in draft.doubts:
        print(f"  Check: {doubt}")
    print(f"\nNext:\n  retally run {pipeline}")
    print(f"  retally sql {pipeline} 'SELECT * FROM {written.last_table} LIMIT 10'")
    print(f"  retally up {shlex.quote(into)}")
