"""Loads files, then brings the models in this folder up to a time: DATABASE LOAD plan|run NOW.

SQLMesh loads nothing itself. One process does both, so that it starts only once.
"""

import os
import sys

os.environ["MAX_FORK_WORKERS"] = "1"  # Forking to load one model only costs time.

from sqlmesh import Context
from sqlmesh.core.config import Config, DuckDBConnectionConfig, GatewayConfig, ModelDefaultsConfig

database, load, action, now = sys.argv[1:]
config = Config(
    gateways=GatewayConfig(connection=DuckDBConnectionConfig(database=database)),
    model_defaults=ModelDefaultsConfig(dialect="duckdb"),
    disable_anonymized_analytics=True,
)
context = Context(paths=".", config=config)
context.engine_adapter.cursor.execute(load)
if action == "plan":
    context.plan(execution_time=now, auto_apply=True, no_prompts=True, skip_tests=True)
elif not context.run(end=now, execution_time=now, skip_janitor=True).is_success:
    sys.exit("SQLMesh failed, or found nothing to do")
context.close()
