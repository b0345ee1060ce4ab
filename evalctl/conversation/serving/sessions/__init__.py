"""The sessions of `serve`: trials whose conversations something else drives."""
