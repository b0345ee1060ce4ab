"""A task from one trace, with no model."""
