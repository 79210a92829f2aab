"""Keeps outside copies equal to their tables. Each service is a module with an `open_publisher`."""
