"""Pages that stand alone: one file each, with nothing to fetch."""
