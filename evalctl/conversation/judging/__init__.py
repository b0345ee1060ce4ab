"""The judge: a model that decides the `judged` criteria of a domain, from a stored conversation."""
