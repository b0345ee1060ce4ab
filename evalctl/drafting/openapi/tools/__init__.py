"""Turns one operation into a tool: its params, its ops, its answer and its notes."""
