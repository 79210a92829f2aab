"""A pipeline with every kind of table, things that can happen to it, and what it must then hold."""

import random
from collections import Counter, defaultdict
from datetime import timedelta
from itertools import count
from statistics import mean, median

import pytest

from tests.contract.tables import OPLOG_HEADER, SALES_HEADER, at, orders, rollup, sales, shops

START = at("06 00:00")
SHOPS = ("a", "b", "c", None)
KEEP = timedelta(days=2)


def grouped(rows, key, *measures):
    """The plainest rollup. Each measure is a function of its group's values, the rows' last."""
    groups = defaultdict(list)
    for row in rows:
        groups[key(row)].append(row[-1])
    return [(*group, *(measure(all_) for measure in measures)) for group, all_ in groups.items()]


def present(aggregate):
    def measure(values):
        values = [value for value in values if value is not None]
        return aggregate(values) if values else None

    return measure


def distinct(values):
    return len(set(values) - {None})


def floor(time, hours):
    return time.replace(hour=time.hour // hours * hours, minute=0)


TOTALS = (len, present(sum))


class World:
    def __init__(self, project, seed, publish=lambda table: []):
        self.project = project
        self.random = random.Random(seed)
        self._publish = publish
        self._ids = count(1)
        self._now = START
        self._files = {"sales": {}, "visits": {}, "meters": {}, "log": {}, "shops": {}}
        self._sales, self._log, self._unsent = {}, {}, []
        self._held = False
        self._closed = set()
        self._shape = {"hours": 6, "least": None, "wide": False, "extras": True}
        self._define()
        for event in (self.new_shops, self.new_sales, self.new_operations):
            event()

    # What arrives.

    def arrive(self):
        """Time passes, and something is delivered."""
        self._now += timedelta(hours=self.random.randint(0, 12))
        events = [self.new_sales] * 3 + [self.new_operations] * 3 + [self.new_meters] * 2
        events += [self.new_shops, self.new_visits, self.new_visits, self.copied_file]
        self.random.choice(events)()

    def new_sales(self):
        """New rows and old ones again, in a new file or at the end of an old one."""
        rows = self._rows() + self._some(self._sales.values())
        self._sales |= {row[0]: row for row in rows}
        name = self._name("sales")
        self._write("sales", name, SALES_HEADER, self._files["sales"].get(name, []) + rows)

    def new_visits(self):
        self._write("visits", self._name("visits"), SALES_HEADER, self._rows())

    def new_meters(self):
        self._write("meters", self._new_name(), SALES_HEADER, self._rows())

    def new_shops(self):
        rows = [(shop, self.random.choice("xy")) for shop in self._some(SHOPS[:-1])]
        self._write("shops", f"{next(self._ids):06}", "shop,area", rows)

    def new_operations(self):
        """The log goes on, but some of it is held back, to come after what followed it."""
        for _, time, shop, qty in self._rows():
            op, key = self.random.choice("IUUD"), self.random.randint(1, 5)
            values = (None, None) if op == "D" else (shop, qty)
            self._unsent.append((next(self._ids), op, time, key, *values))
        self.random.shuffle(self._unsent)
        rows, self._unsent = self._unsent[2:], self._unsent[:2]
        rows += self._some(self._log.values())
        self._log |= {row[0]: row for row in rows}
        self._write("log", self._new_name(), OPLOG_HEADER, rows)

    def copied_file(self):
        feed = self.random.choice(["sales", "visits"])
        if files := list(self._files[feed].values()):
            self._write(feed, self._new_name(), SALES_HEADER, self.random.choice(files))

    def toggle_bad_file(self):
        """Its good row must never load."""
        self._held = not self._held
        if self._held:
            self.project.write("sales/bad.csv", SALES_HEADER, f"-1,{START},a,1", "-2,never,a,1")
        else:
            self.project.remove("sales/bad.csv")

    # What people do.

    def redefine(self):
        choices = {
            "hours": (1, 6, 12),
            "least": (None, 0),
            "wide": (True,),
            "extras": (True, False),
        }
        name = self.random.choice(list(choices))
        self._shape[name] = self.random.choice(choices[name])
        self._define()

    def refresh_some(self):
        """As when only some of a DAG's tasks have run. They may fail for want of the others."""
        names = list(self.project.pipeline.tables)
        self.project.runner.refresh(self.random.sample(names, self.random.randint(1, 5)))

    def rebuild(self):
        start = self._now - timedelta(hours=self.random.randint(0, 72))
        table = self.random.choice(["slots", "areas", "bills", "orders", "stock"])
        self.project.rebuild(table, start=start, end=start + timedelta(hours=30))

    def run(self):
        outcome = self.project.run(check=False)
        assert len(outcome.problems) == self._held, outcome.problems

    # What must be true.

    def check(self):
        for query, expected in self._expected().items():
            rows = sorted(self.project.rows(query), key=_order)
            assert rows == [_roughly(row) for row in sorted(expected, key=_order)], query
        self._check_closed()
        assert self.project.verify() == []

    def _expected(self):
        sold, shape = list(self._sales.values()), self._shape
        area = dict(self._files["shops"][max(self._files["shops"])])
        state = {}
        for _, op, _, key, shop, qty in sorted(self._log.values()):
            state[key] = None if op == "D" else (key, shop, qty)
        live = [row for row in state.values() if row]
        shop_of = {key: shop for key, shop, _ in live}
        visits = [row for rows in set(map(tuple, self._files["visits"].values())) for row in rows]
        counted = [r for r in sold if shape["least"] is None or (r[3] or 0) > shape["least"]]
        slots = grouped(
            counted, lambda r: (floor(r[1], shape["hours"]), r[2]), *TOTALS, present(mean)
        )
        areas = grouped(counted, lambda r: (floor(r[1], 24), area.get(r[2])), *TOTALS)
        metered = self._metered()
        tables = {
            "sales": sold,
            "visits": visits,
            "orders": live,
            "slots": slots,
            "areas": areas,
            "report": grouped([row[1:3] for row in areas], lambda r: (r[0],), sum),
            "stock": grouped(live, lambda r: (r[1],), *TOTALS, present(max)),
            "seen": grouped(visits, lambda r: (r[2],), *TOTALS),
            "meter_days": grouped(metered, lambda r: (floor(r[1], 24),), *TOTALS),
            "meter_totals": grouped(metered, lambda r: (r[2],), *TOTALS),
        }
        if shape["extras"]:
            tables |= {
                "spread": grouped(sold, lambda r: (floor(r[1], 24),), distinct, present(median)),
                "operations": grouped(self._log.values(), lambda r: (floor(r[2], 24),), *TOTALS),
                "stocked": grouped(sold, lambda r: (shop_of.get(r[3]),), *TOTALS),
            }
        queries = {f"SELECT * FROM {name}": rows for name, rows in tables.items()}
        queries["SELECT id, ts, shop, qty FROM sales"] = queries.pop("SELECT * FROM sales")
        queries["SELECT id, max(op_rank) FROM orders_log GROUP BY id"] = list(
            Counter(row[3] for row in self._log.values()).items()
        )
        booked = "SELECT * FROM bills UNION ALL SELECT ts, n, total FROM bills_adjustments"
        queries[f"SELECT ts, sum(n), sum(total) FROM ({booked}) booked GROUP BY ts"] = grouped(
            sold, lambda r: (floor(r[1], 24),), *TOTALS
        )
        return queries

    def _metered(self):
        """The rows that count: all but the rejected, each of which must be past `keep`."""
        rows = {row[0]: row for file in self._files["meters"].values() for row in file}
        clock = max((row[1] for row in rows.values()), default=START)
        for (text,) in self.project.rows("SELECT text FROM meters_rejects"):
            assert rows.pop(int(text.partition(",")[0]))[1] < clock - KEEP
        kept = {id_ for (id_,) in self.project.rows("SELECT id FROM meters")}
        assert all(row[1] < clock - KEEP for id_, row in rows.items() if id_ not in kept)
        return list(rows.values())

    def _check_closed(self):
        rows = self.project.rows("SELECT * FROM bills")
        assert self._closed <= set(rows)
        mark = self.project.status()["bills"].closed_before
        self._closed = {row for row in rows if mark and row[0] < mark}

    # The files.

    def _define(self):
        shape, totals = self._shape, {"n": "count(*)", "total": "sum(qty)"}
        columns = sales()["columns"] | {"qty": "int"}
        if shape["wide"]:
            columns |= {"qty": "bigint", "note": {"type": "string", "optional": True}}
        where = {} if shape["least"] is None else {"where": f"qty > {shape['least']}"}
        tables = {
            "sales": sales(source={"files": "sales/*"}, columns=columns),
            "visits": sales(source={"files": "visits/*", "on_change": "replace"}, key=[]),
            "meters": sales(source={"files": "meters/*"}, keep=f"{KEEP.days}d"),
            "shops": shops(),
            "orders": orders(),
            "slots": rollup(
                every=f"{shape['hours']}h",
                by=["shop"],
                measures=totals | {"mean": "avg(qty)"},
                **where,
            ),
            "areas": rollup(
                "slots",
                every="1d",
                join=["shops"],
                by=["area"],
                measures={"n": "sum(n)", "total": "sum(total)"},
            ),
            "report": {"kind": "view", "sql": "SELECT area, sum(n) AS n FROM areas GROUP BY area"},
            "bills": rollup(every="1d", close_after="6h"),
            "stock": rollup("orders", by=["shop"], measures=totals | {"top": "max(qty)"}),
            "seen": rollup("visits", by=["shop"]),
            "meter_days": rollup("meters", every="1d"),
            "meter_totals": rollup("meters", by=["shop"]),
        }
        if shape["extras"]:
            exact = {"kinds": "count(distinct qty)", "middle": "percentile(qty, 0.5)"}
            join = {"table": "orders", "using": ["qty"], "as": "o"}
            tables |= {
                "spread": rollup(every="1d", measures=exact),
                "operations": rollup("orders_log", every="1d"),
                "stocked": rollup(join=[join], by=["o_shop"]),
            }
        for name in ("orders", "slots", "meters"):
            tables[name]["publish"] = self._publish(name)
        self.project.define(**tables)

    def _rows(self):
        def row():
            late = timedelta(minutes=self.random.randint(0, self.random.choice([60, 60, 7000])))
            qty = self.random.choice([None, *range(-2, 6)])
            return next(self._ids), self._now - late, self.random.choice(SHOPS), qty

        return [row() for _ in range(self.random.randint(3, 6))]

    def _some(self, items):
        items = list(items)
        return self.random.sample(items, self.random.randint(0, min(3, len(items))))

    def _new_name(self):
        """Names say nothing of the order of arrival."""
        return f"{self.random.randrange(10**9):09}"

    def _name(self, feed):
        old = list(self._files[feed])
        return self.random.choice(old) if old and self.random.random() < 0.4 else self._new_name()

    def _write(self, feed, name, header, rows):
        self._files[feed][name] = rows
        lines = (",".join("" if value is None else str(value) for value in row) for row in rows)
        self.project.write(f"{feed}/{name}.csv", header, *lines)


def _order(row):
    return [(value is None, value) for value in row]


def _roughly(row):
    return tuple(pytest.approx(value) if isinstance(value, float) else value for value in row)
