"""Attempts on a service in which the last write wins, interleaved in every way."""

import threading
from contextlib import nullcontext
from itertools import combinations

import pytest

from retally.errors import TransientError
from retally.publish.publisher import Publisher


class Blind(Publisher):
    """Holds each attempt before it writes and before it records, until it is given its turn."""

    overwrites_blindly = True

    def __init__(self):
        self.rows = {}

    def prepare(self, recorded):
        return recorded

    def send(self, shipment):
        rows = shipment.db.sql(shipment.rows).order("_sign").fetchall()
        turn = getattr(threading.current_thread(), "wait_for_turn", lambda: None)
        turn()
        for key, value, sign in rows:
            self.rows[key] = value
            if sign < 0:
                del self.rows[key]
        turn()

    def compare(self, shipment):
        raise NotImplementedError


class Run(threading.Thread):
    """Publishes in three moves: read, write, and record or fail."""

    def __init__(self, project, fails):
        super().__init__(daemon=True)
        self._project, self._fails, self._waits = project, fails, 0
        self._go, self._paused = threading.Semaphore(0), threading.Semaphore(0)

    def run(self):
        self._project.runner.publish("t")
        self._paused.release()

    def wait_for_turn(self):
        self._waits += 1
        if self._waits <= 2:
            self._paused.release()
            self._go.acquire()
        if self._waits > 2 or (self._waits == 2 and self._fails):
            raise TransientError("no answer")  # So it cannot mend anything itself.

    def move(self):
        self._go.release() if self.ident else self.start()
        self._paused.acquire()


def orders():
    """The moves of the older and the newer attempt that follow their reads."""
    for older in combinations(range(4), 2):
        yield "".join("o" if at in older else "n" for at in range(4))


@pytest.mark.parametrize("failing", ["", "o"])
@pytest.mark.parametrize("order", list(orders()))
def test_the_next_run_leaves_no_old_value(embedded, monkeypatch, order, failing):
    copy = Blind()
    monkeypatch.setattr("retally.publish.shipping.open_publisher", lambda *_: nullcontext(copy))
    embedded.define(
        t={
            "kind": "lookup",
            "source": {"files": "*.csv"},
            "columns": {"id": "int", "v": "string"},
            "key": ["id"],
            "publish": [{"phoenix": "unused", "table": "t"}],
        }
    )
    embedded.write("1.csv", "id,v", "1,first")
    embedded.run()
    runs = {name: Run(embedded, name in failing) for name in "on"}
    for name, file, lines in (("o", "2.csv", ["1,old", "2,gone"]), ("n", "3.csv", ["1,new"])):
        embedded.write(file, "id,v", *lines)
        embedded.runner.refresh(["t"]).check()
        runs[name].move()
    for name in order:
        runs[name].move()
    embedded.run()
    assert copy.rows == {1: "new"}
