"""Workspace cases from the commits of a repository."""
