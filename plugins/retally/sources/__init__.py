"""Files, change logs and polled stores, turned into checked rows."""
