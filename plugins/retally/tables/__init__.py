"""The step that commits a batch, and each kind of table that is built on it."""
