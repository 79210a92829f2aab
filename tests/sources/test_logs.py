import base64
import itertools
import json
from datetime import date, datetime
from decimal import Decimal
from hashlib import md5
from uuid import UUID

import pytest

from retally.pipeline.shape import PLACEHOLDER
from retally.pipeline.spec import DeclaredLog
from retally.sources.reader import SNAPSHOT_SEQ

COLUMNS = {"id": "int", "city": "string"}


def read_log(bench, files, log, columns=COLUMNS, **options):
    return bench.read(files, columns, key=("id",), log=log, **options)


def in_sequence(bench):
    """The ids by their sequence, in which no two may tie."""
    pairs = bench.rows("_seq, _subseq")
    assert len(set(pairs)) == len(pairs)
    assert bench.bad() == []
    return [number for (number,) in bench.rows("id", "_seq, _subseq")]


def message(op, row, /, **source):
    return {"op": op, "before" if op == "d" else "after": row, "source": source}


def lines(*messages):
    return {"a.jsonl": "".join(json.dumps(each) + "\n" for each in messages)}


def test_oplog_operations_and_sequences_of_any_length(bench):
    sequences = [-5, 0, "009", 10, 2**63 - 1, 2**63, 10**19, "0" + "9" * 50, 10**50]
    words = itertools.cycle(["Insert", "u", " DELETE", "1", "2", "3"])
    rows = [f"{seq},{next(words)},2026-01-01,{i},x\n" for i, seq in enumerate(sequences)]
    read_log(bench, {"a.csv": "row_id,op,op_timestamp,id,city\n" + "".join(rows)}, "oplog")
    assert in_sequence(bench) == list(range(9))
    assert [op for (op,) in bench.rows("_op")] == ["insert", "update", "delete"] * 3
    assert bench.rows("_seq, _subseq, _op_time")[3] == (10, "", datetime(2026, 1, 1))
    assert bench.rows("_seq, _subseq")[5] == (2**63 - 1, f"~0000019{2**63}")


def test_debeziums_placeholder_is_known_in_each_type_of_column(bench):
    data = PLACEHOLDER.encode()
    binary, uuid = base64.b64encode(data).decode(), str(UUID(bytes=md5(data).digest(), version=3))
    hstore = {PLACEHOLDER: PLACEHOLDER}
    spellings = [PLACEHOLDER, binary, [PLACEHOLDER], [binary], [uuid], list(data), hstore]
    spellings.append(json.dumps(hstore, separators=(",", ":")))
    cities = [*spellings, [PLACEHOLDER, "x"]]
    updates = (message("u", {"id": n, "city": city}, lsn=n) for n, city in enumerate(cities))
    read_log(bench, lines(*updates), "debezium")
    found = [city for (city,) in bench.rows("city")]
    assert found == [PLACEHOLDER] * len(spellings) + [f'["{PLACEHOLDER}","x"]']


def test_a_faulty_envelope_is_a_bad_row(bench):
    rows = "1,X,,1,a\n,I,,1,a\n1.5,I,,1,a\n1,I,soon,1,a\n1,D,,,a\n"
    read_log(bench, {"a.csv": "row_id,op,op_timestamp,id,city\n" + rows}, "oplog")
    fields = [reason.split(":")[0] for _, reason in bench.bad()]
    assert fields == ["op", "row_id", "row_id", "op_timestamp", "column id"]


def test_only_a_file_of_deletes_may_lack_columns(bench):
    files = {"a.csv": "row_id,op,id\n1,D,1\n", "b.csv": "row_id,op,id\n1,D,1\n2,U,2\n"}
    deletes, mixed = read_log(bench, files, "oplog")
    assert (deletes.rows, deletes.problem) == (1, None)
    assert "no column 'city'" in mixed.problem


@pytest.mark.parametrize("log", ["oplog", "debezium", DeclaredLog(sequence=("city",), op="op")])
def test_a_snapshot_has_no_envelope(bench, log):
    read_log(bench, {"a.csv": "id,city\n1,\n"}, log, snapshot=True)
    assert bench.rows() == [(1, None, "insert", None, SNAPSHOT_SEQ, "")]


def test_dms_orders_by_sequence_with_loads_first(bench):
    files = {
        "2026.csv": f"Op,AR_H_CHANGE_SEQ,id,city\nU,{10**34 + 10},3,\nD,{10**34 + 9},2,\n",
        "LOAD01.csv": "id,city\n0,\n",
        "LOAD02.csv": f"Op,AR_H_CHANGE_SEQ,id,city\nI,{10**34 + 9},1,\n",
    }
    read_log(bench, files, "dms")
    assert in_sequence(bench) == [0, 1, 2, 3]


def test_dms_without_header_or_sequence_orders_by_name_and_line(bench):
    files = {
        "1.csv": "".join(f"U,{number},x\n" for number in range(1, 12)),
        "1.csv-b.csv": "D,12,\n",
        "LOAD01.csv": "0,x\n",
    }
    read_log(bench, files, "dms", source={"fields": ("Op", "id", "city")})
    assert in_sequence(bench) == list(range(13))


def test_sqlserver_orders_by_position_command_and_operation(bench):
    rows = [
        "0x0A,9,0xFF,2,0",
        "0x0a,10,0x01,1,1",
        "0x0A,10,0x01,2,2",
        "10,1,0x01,4,3",
        "10,1,1,3,9",
    ]
    text = "__$start_lsn,__$command_id,__$seqval,__$operation,id\n" + "\n".join(rows)
    (outcome,) = read_log(bench, {"a.csv": text}, "sqlserver", {"id": "int"})
    assert in_sequence(bench) == [0, 1, 2, 3]
    assert bench.rows("_op") == [("insert",), ("delete",), ("insert",), ("update",)]
    assert outcome.skipped == 1


@pytest.mark.parametrize(
    ("type_", "values"),
    [
        ("bigint", [-100, -99, -1, 0, 9, 10]),
        ("decimal(38,2)", [-10, -1.55, -1.5, -1, -0.5, 0, 0.05, 1, 1.5, 1.55, 2**63 - 1, 10**30]),
        ("decimal(2,2)", [-0.5, -0.05, 0, 0.05, 0.5]),
        ("double", [-1e300, -1.5, -1e-9, 0, 1e-300, 2, 10]),
        ("string", ['""', "A", "a", "a b", "ab", "é"]),
        ("timestamp", ["0001-01-01", "1969-12-31 23:59:59.5", "2026-01-01", "9999-01-01"]),
        ("boolean", [False, True]),
    ],
)
def test_declared_sequences_sort_as_their_values(bench, type_, values):
    pairs = list(itertools.product(values, repeat=2))
    text = "id,a,b\n" + "".join(f"{number},{a},{b}\n" for number, (a, b) in enumerate(pairs))
    columns = {"id": "int", "a": type_, "b": type_}
    read_log(bench, {"a.csv": text}, DeclaredLog(sequence=("a", "b")), columns)
    assert in_sequence(bench) == list(range(len(pairs)))


@pytest.mark.parametrize("type_", ["tinyint", "bigint", "decimal(30,4)"])
def test_a_declared_sequence_keeps_its_encoding_when_it_widens(bench, type_):
    log = DeclaredLog(sequence=("a", "b"), op="verb")
    text = "id,a,b,verb\n1,7,-20,D\n1,-7,0,U\n"
    read_log(bench, {"a.csv": text}, log, {"id": "int", "a": type_, "b": type_})
    assert bench.rows("_op, _seq, _subseq") == [("delete", 7, "N9779~"), ("update", -7, "P00.")]


@pytest.mark.parametrize(
    "positions",
    [
        [{"lsn": 9}, {"lsn": 10}, {"lsn": 2**64}],
        [
            {"file": "db.bin.999999", "pos": 9, "row": 10},
            {"file": "db.bin.999999", "pos": 10, "row": 2},
            {"file": "db.bin.1000000", "pos": 4, "row": 0},
        ],
        [
            {"commit_lsn": "00000027:00000758:0005", "change_lsn": None},
            {
                "commit_lsn": "00000027:00000ac0:0007",
                "change_lsn": "00000027:00000ac0:0002",
                "event_serial_no": 1,
            },
            {
                "commit_lsn": "00000027:00000ac0:0007",
                "change_lsn": "00000027:00000ac0:0002",
                "event_serial_no": 2,
            },
        ],
    ],
)
def test_debezium_positions_sort_with_snapshots_just_below(bench, positions):
    steps = [({}, "r"), *itertools.product(positions, "ru")]
    messages = [message(op, {"id": i}, **position) for i, (position, op) in enumerate(steps)]
    read_log(bench, lines(*messages), "debezium", {"id": "int"})
    assert in_sequence(bench) == list(range(7))


def test_debezium_images_markers_and_faults(bench):
    update = message("u", {"id": 1, "city": None, "spare": 1}, lsn=1, ts_ms=1000)
    files = lines(
        {"payload": update | {"before": {"id": 1, "city": "old"}}},
        message("d", {"id": 1}, lsn=2, ts_ms=2000, ts_us=2000001),
        message("t", None, lsn=3),
        *(None, {"schema": None, "payload": None}, {"ts_ms": 5}, {"op": "m"}),
        *({"status": "END", "id": "7"}, {"ddl": "ALTER", "source": {"table": "other"}}),
        *({"id": 1, "status": "open", "ts_ms": 5}, message("c", {"id": 1}), [1]),
    )
    (outcome,) = read_log(bench, files, "debezium")
    assert bench.rows("id, city, _op, _op_time") == [
        (1, None, "update", datetime(1970, 1, 1, 0, 0, 1)),
        (1, None, "delete", datetime(1970, 1, 1, 0, 0, 2, 1)),
        (None, None, "truncate", None),
    ]
    assert [line for line, _ in bench.bad()] == [10, 11, 12]
    assert (outcome.rows, outcome.skipped, outcome.bad, outcome.ignored) == (3, 6, 3, ["spare"])


def test_a_log_of_several_tables_needs_log_table(bench):
    tables = [("shop", "boats"), ("shop", "old_boats"), ("test", "boats")]
    rows = [
        message("c", {"id": i}, lsn=i, db=db, table=name) for i, (db, name) in enumerate(tables)
    ]
    columns = {"id": "int"}
    assert "`log_table`" in read_log(bench, lines(*rows), "debezium", columns)[0].problem
    assert read_log(bench, lines(rows[0]), "debezium", columns)[0].log_table == "shop.boats"
    for name, ids in [("boats", [(0,), (2,)]), ("test.boats", [(2,)])]:
        (outcome,) = read_log(bench, lines(*rows), "debezium", columns, log_table=name)
        assert (bench.rows("id"), outcome.skipped) == (ids, 3 - len(ids))


def encoded(number, size):
    return base64.b64encode(number.to_bytes(size, signed=True)).decode()


DECIMAL = "org.apache.kafka.connect.data.Decimal"
MOMENT = datetime(2018, 6, 20, 15, 13, 16, 945000)


@pytest.mark.parametrize(
    ("column", "name", "stored", "value"),
    [
        ("date", None, -1, date(1969, 12, 31)),
        ("timestamp", "io.debezium.time.Date", 1, datetime(1970, 1, 2)),
        ("timestamp", "io.debezium.time.Timestamp", 1529507596945, MOMENT),
        ("timestamp", "io.debezium.time.MicroTimestamp", 1529507596945000, MOMENT),
        ("timestamp", "io.debezium.time.NanoTimestamp", 1529507596945000000, MOMENT),
        ("timestamp", "io.debezium.time.ZonedTimestamp", "2018-06-20T17:13:16.945+02:00", MOMENT),
        ({"type": "timestamp", "format": "epoch_ms"}, None, 1529507596945, MOMENT),
        ("timestamp", None, 1529507596945, None),
        ("decimal(8,3)", DECIMAL, encoded(-1999, 2), Decimal("-19.99")),
        ("decimal(38,2)", DECIMAL, encoded(10**37 + 1, 16), Decimal(f"{10**35}.01")),
        ("decimal(8,2)", DECIMAL, "1234", Decimal("-26588.24")),
        ("decimal(8,2)", DECIMAL, 1234, 1234),
        ("double", None, {"scale": 1, "value": encoded(25, 1)}, 2.5),
        ({"type": "decimal(8,2)", "format": "base64"}, None, encoded(200, 2), 2),
        ("decimal(8,2)", None, encoded(200, 2), None),
    ],
)
def test_debezium_encodings(bench, column, name, stored, value):
    sent = message("c", {"id": 1, "v": stored}, lsn=1)
    if name:
        fields = [{"field": "id"}, {"field": "v", "name": name, "parameters": {"scale": "2"}}]
        sent = {"schema": {"fields": [{"field": "after", "fields": fields}]}, "payload": sent}
    read_log(bench, lines(sent), "debezium", {"id": "int", "v": column})
    assert (bench.rows("v"), len(bench.bad())) == (([], 1) if value is None else ([(value,)], 0))
