"""The grader of a conversation: invariants, a task's expectations, and its reference."""
