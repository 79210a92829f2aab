"""What a benchmark is made of: a `Race` of `Contender`s, on a `Bench`."""

from benchmarks.harness.bench import PEERS, RETALLY, Bench, Command, call, sql
from benchmarks.harness.race import Contender, Goal, Race

__all__ = ["PEERS", "RETALLY", "Bench", "Command", "Contender", "Goal", "Race", "call", "sql"]
