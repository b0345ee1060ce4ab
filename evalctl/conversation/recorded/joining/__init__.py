"""Puts conversations together from their spans."""
