"""Workspace cases from instances in the SWE-bench format."""
