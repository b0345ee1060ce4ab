"""The readers of each file format: CSV, JSON, JSON Lines, YAML and Python source."""
