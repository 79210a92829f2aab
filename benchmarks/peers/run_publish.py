"""Publishes the table `users` of bench.yaml, as its task would, and notes its peak memory."""

import resource
from pathlib import Path

from retally.clients.connections import from_environment
from retally.pipeline.load import load_pipeline
from retally.runner import Runner

Runner(load_pipeline(Path("bench.yaml")), from_environment).publish("users").check()
Path("peak").write_text(str(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss))
