"""Finds a suite of either kind, opens it, and joins it to whoever is to attempt it."""
