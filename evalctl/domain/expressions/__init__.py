"""Expressions: read-only Python over a trial's data, as rules and tools write them."""
