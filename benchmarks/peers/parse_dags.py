"""Parses a folder as Airflow does, and fails unless it has the number of DAGs given."""

import sys

from airflow.dag_processing.dagbag import BundleDagBag

folder, count = sys.argv[1:]
bag = BundleDagBag(folder, bundle_path=folder, bundle_name="bench")
if bag.import_errors or len(bag.dags) != int(count):
    sys.exit(f"{len(bag.dags)} DAGs, and these errors: {bag.import_errors}")
