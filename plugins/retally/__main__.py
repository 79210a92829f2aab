import sys

from retally.cli import program

sys.exit(program())
