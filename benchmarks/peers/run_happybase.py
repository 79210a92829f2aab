"""Replays the first operations of an op-log into HBase, in order, through happybase.

usage: run_happybase.py HOST PORT TABLE FILE OPERATIONS BATCH_SIZE, where 1 is a call an operation
"""

import csv
import sys
from itertools import islice
from pathlib import Path

import happybase

host, port, name, file, operations, batch_size = sys.argv[1:]
table = happybase.Connection(host, int(port)).table(name)
with Path(file).open(newline="") as lines, table.batch(batch_size=int(batch_size)) as batch:
    log = csv.reader(lines)
    columns = [f"cf1:{column}".encode() for column in next(log)[3:]]
    for _, op, _, *values in islice(log, int(operations)):
        if op == "delete":
            batch.delete(values[0])
        else:
            batch.put(values[0], dict(zip(columns, values, strict=True)))
