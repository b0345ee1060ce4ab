"""Checks that a suite writes in Python, and the view of a trial that they are given."""
