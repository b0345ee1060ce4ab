"""A domain as a suite: the trial loop, its agents and its callers."""
