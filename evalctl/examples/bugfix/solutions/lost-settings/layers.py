"""Combines layers of settings."""


def merge(base, override):
    """A new dict in which `override` wins, key by key at any depth. Neither argument is changed."""
    merged = dict(base)
    for key, value in override.items():
        nested = isinstance(value, dict) and isinstance(base.get(key), dict)
        merged[key] = merge(base[key], value) if nested else value
    return merged
