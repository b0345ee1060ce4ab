"""Conversations that have no task, graded by a domain's invariants in the world that their results show."""
