"""How the `tests` scorer learns what became of each test, and which of them must pass."""
