"""The input files of the benchmarks, and what contenders on them have in common."""
