"""Usage: PIPELINE TABLE publishes a table as its task would; PIPELINE refresh loads its files."""

import sys

from retally.airflow import PublishOperator
from retally.clients.connections import from_environment
from retally.pipeline.load import load_pipeline
from retally.runner import Runner

path, table = sys.argv[1:]
if table == "refresh":
    pipeline = load_pipeline(path)
    Runner(pipeline, from_environment).refresh(pipeline.tables).check()
else:
    PublishOperator(task_id="publish", pipeline=path, table=table).execute({})
