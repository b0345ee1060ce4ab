"""Keys that the mock made up, which may differ between two worlds that are otherwise the same."""
