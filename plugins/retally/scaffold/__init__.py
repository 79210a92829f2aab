"""Drafts a pipeline for a sample file. Rows are read by the reader that a run will use."""
