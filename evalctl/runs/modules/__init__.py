"""Keeps a project's Python modules from one run to the next, for as long as they are not stale."""
