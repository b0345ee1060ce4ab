"""Programs that a run starts: how to learn of their end, how to end them, and how none is left behind."""
