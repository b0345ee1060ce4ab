"""Adds to a workspace suite's files, and leaves the rest of what their author wrote as it is."""
