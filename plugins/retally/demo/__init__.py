"""Seeded data for the example pipelines, and the demo that runs them."""

from retally.demo.landing import FED_EXAMPLES, install_examples, write_history, write_hour

__all__ = ["FED_EXAMPLES", "install_examples", "write_history", "write_hour"]
