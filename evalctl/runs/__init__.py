"""Run directories and the engine that fills them. Nothing here knows a kind of suite."""
