"""What fills a run: the engine, which attempts trials, and the building of a run from existing trials."""
