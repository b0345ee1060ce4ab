"""Coding agents in a copy of a fixture: suite files, processes, diffs and scorers."""
