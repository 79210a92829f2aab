"""The rows that arrive in an hour, for each small example. Each is a function of hour and seed."""

from collections.abc import Iterator
from datetime import date, datetime, timedelta
from functools import cache
from random import Random

type Record = dict[str, object]

HOUR = timedelta(hours=1)

_DRIVE_MODELS = {  # capacity in terabytes, share of drives that fail in a year
    "ST31500341AS": (1.5, 0.25),
    "ST3000DM001": (3.0, 0.15),
    "ST4000DM000": (4.0, 0.07),
    "Hitachi HDS5C3030ALA630": (3.0, 0.03),
}
_DRIVES = 2_400
_TRUCKS = 20
_TENANTS = 5
_FIRST_NAMES = ("Ana", "Bao", "Chidi", "Dara", "Emil", "Fatima", "Goran", "Hana", "Inés", "Jon")
_LAST_NAMES = ("Abara", "Berg", "Costa", "Dubois", "Endo", "Kaur", "Müller", "Novak", "O'Neill")
_SIGN_UPS = 20
_STAY_HOURS = 6
_OPS_AN_HOUR = 50


def hour_of(time: datetime) -> datetime:
    return time.replace(minute=0, second=0, microsecond=0)


def serial(hour: datetime) -> int:
    return (hour - datetime(2000, 1, 1)) // HOUR


def trips(hour: datetime, seed: int) -> Iterator[Record]:
    """A truck out of signal reports its trip up to a day late."""
    chance = Random(f"trips {seed} {hour}")
    for truck in chance.sample(range(1, _TRUCKS + 1), _TRUCKS // 2):
        delay = chance.randrange(1, 24) if chance.random() < 0.1 else 0
        miles = chance.uniform(15, 62)
        mpg = Random(f"truck {seed} {truck}").uniform(4.5, 7.5) * chance.uniform(0.85, 1.15)
        yield {
            "truckid": f"A{truck}",
            "driverid": f"D{truck + _TRUCKS * chance.randrange(2)}",
            # Each delay has its own seconds of the hour, so no two trips of a truck end at once.
            "ended_at": hour - delay * HOUR + timedelta(seconds=24 * chance.randrange(150) + delay),
            "miles": round(miles, 1),
            "gas": round(miles / mpg, 2),
        }


def usage(hour: datetime, seed: int) -> Iterator[Record]:
    """Some events are up to a week late. The last tenant never deletes anything."""
    chance = Random(f"usage {seed} {hour}")
    for number in range(24):
        tenant = chance.randint(1, _TENANTS)
        deletes = tenant < _TENANTS and chance.random() < 0.25
        delay = chance.randrange(7 * 24) if chance.random() < 0.15 else 0
        yield {
            "id": f"{serial(hour)}-{number}",
            "event_ts": hour - delay * HOUR + timedelta(seconds=chance.randrange(3600)),
            "tenant_id": f"tenant-{tenant}",
            "payload_type": "ContentBandwidth-Out" if deletes else "ContentBandwidth-In",
            "payload_value": int(tenant * chance.lognormvariate(13, 1)),
        }


def drive_days(day: date, seed: int) -> Iterator[Record]:
    """A drive that fails is replaced the next day, by one with a new serial number."""
    chance = Random(f"drives {seed} {day}")
    for bay, (model, age, warmth) in enumerate(_bays(seed)):
        terabytes, failure_rate = _DRIVE_MODELS[model]
        generation, lived = divmod(day.toordinal() + age, life := round(365 / failure_rate))
        yield {
            "date": day,
            "serial_number": f"Z{bay:04}{generation:04X}",
            "model": model,
            "capacity_bytes": int(terabytes * 10**12),
            "failure": int(lived == life - 1),
            "smart_194_raw": warmth + chance.randint(-2, 2),
        }


def active_user_log(hour: datetime, seed: int) -> Iterator[Record]:
    for operation, user, _ in _arriving("active_user", hour, seed):
        renamed = operation["op"] == "update"
        yield operation | {
            "user_id": user,
            "first_name": Random(f"first {seed} {user}").choice(_FIRST_NAMES),
            "last_name": Random(f"last {seed} {user} {renamed}").choice(_LAST_NAMES),
        }


def user_activity_log(hour: datetime, seed: int) -> Iterator[Record]:
    for operation, user, age in _arriving("user_activity", hour, seed):
        chance = Random(f"ancestors {seed} {user}")
        found = (1 + age) * chance.randint(1, 3)
        yield operation | {
            "user_id": user,
            "last_login_time": operation["op_timestamp"],
            "ancestor_ids": ", ".join(str(chance.randrange(1000, 10_000)) for _ in range(found)),
        }


def _arriving(log: str, hour: datetime, seed: int) -> Iterator[tuple[Record, int, int]]:
    """Operations, with each one's user and that user's age in hours.

    A tenth of them come an hour or two late, and so after operations that followed them.
    """
    for delay in range(3):
        start = hour - delay * HOUR
        chance = Random(f"{log} {seed} {start}")
        for number, (op, user, age) in enumerate(_operations(log, serial(start), seed)):
            if chance.choices(range(3), (18, 1, 1)) == [delay]:
                at = start + number * HOUR / _OPS_AN_HOUR
                row_id = serial(start) * _OPS_AN_HOUR + number
                yield {"row_id": row_id, "op": op, "op_timestamp": at}, user, age


def _operations(log: str, now: int, seed: int) -> list[tuple[str, int, int]]:
    """Users sign up, make changes for a few hours, and then some of them leave."""
    chance = Random(f"operations {log} {seed} {now}")
    leavers = Random(f"leavers {seed} {now}").sample(range(_SIGN_UPS), _SIGN_UPS // 4)
    planned = [("insert", 0, seat) for seat in range(_SIGN_UPS)]
    planned += [("delete", _STAY_HOURS, seat) for seat in leavers]
    while len(planned) < _OPS_AN_HOUR:
        planned.append(("update", chance.randrange(1, _STAY_HOURS), chance.randrange(_SIGN_UPS)))
    chance.shuffle(planned)
    return [(op, (now - age) * _SIGN_UPS + seat, age) for op, age, seat in planned]


@cache
def _bays(seed: int) -> list[tuple[str, int, int]]:
    """Each drive bay's model, where it is in its drives' lives, and its usual temperature."""
    chance = Random(f"bays {seed}")
    return [
        (chance.choice(list(_DRIVE_MODELS)), chance.randrange(10**6), round(chance.gauss(25, 4)))
        for _ in range(_DRIVES)
    ]
