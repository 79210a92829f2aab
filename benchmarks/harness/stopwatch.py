"""Runs a command, and prints its seconds and peak bytes.

A child's peak memory starts at its parent's, so the parent has to be this small.
"""

import resource
import subprocess
import sys
import time

started = time.perf_counter()
status = subprocess.call(sys.argv[1:], stdout=sys.stderr)
seconds = time.perf_counter() - started
peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss
print(seconds, peak if sys.platform == "darwin" else peak * 1024)
sys.exit(status)
