"""Picks the release to update to."""


def newest(versions):
    """The highest of versions such as 2.0.1, or None. One with a suffix, like 2.1.0-rc1, is never picked."""
    stable = [version for version in versions if "-" not in version]
    return max(stable, key=lambda version: [int(part) for part in version.split(".")], default=None)
