"""Bundled suites and their demo agents."""
