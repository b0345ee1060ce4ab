"""Calls to language models, with their retries and their cost. Nothing here knows of domains."""
