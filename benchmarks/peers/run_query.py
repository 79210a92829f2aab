"""Writes the rows of a Hive query to report.csv. usage: run_query.py CONNECTION QUERY"""

import csv
import sys
from pathlib import Path

from retally.clients.connections import from_environment
from retally.clients.hive import HiveClient

with HiveClient(from_environment(sys.argv[1])) as hive, Path("report.csv").open("w") as report:
    result = hive.query(sys.argv[2])
    csv.writer(report).writerows([result.columns, *result.rows])
