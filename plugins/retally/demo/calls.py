"""Call records, which DuckDB generates, and the places that they go to."""

from collections.abc import Iterator
from datetime import datetime
from pathlib import Path

from retally.demo.feeds import Record, hour_of, serial
from retally.warehouse.local import local_engine
from retally.warehouse.templates import render

_AREA_CODES = (  # The busiest come first.
    *(("NY", "212"), ("CA", "213"), ("IL", "312"), ("TX", "713"), ("FL", "305"), ("GA", "404")),
    *(("WA", "206"), ("MA", "617"), ("CO", "303"), ("AL", "205"), ("AR", "501"), ("AK", "907")),
)
_TROUBLED = "907"
_PLACES_AN_AREA = 3


def geography() -> Iterator[Record]:
    for place in range(len(_AREA_CODES) * _PLACES_AN_AREA):
        state, npa = _AREA_CODES[place // _PLACES_AN_AREA]
        yield {"geo_id": place + 1, "state": state, "npa": npa}


def write_calls(path: Path, start: datetime, end: datetime, seed: int, calls: int) -> None:
    """Those of an hour's calls that arrive from `start` to `end`.

    98% of them are on time, 1.5% up to an hour late, and 0.5% in one older burst.
    """
    places, hour = list(geography()), hour_of(start)
    sql = render(
        "demo/generate_calls",
        "duckdb",
        hour=hour,
        start=start,
        end=end,
        serial=serial(hour),
        calls=calls,
        seed=seed,
        places=len(places),
        troubled=[place["geo_id"] for place in places if place["npa"] == _TROUBLED],
    )
    with local_engine() as (engine, _):
        engine.sql(sql).write_csv(str(path), header=True)
