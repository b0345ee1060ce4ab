"""Splits a bill between people."""


def split(cents, people):
    """Whole cents that add up to the bill. Shares differ by a cent at most, and larger ones come first."""
    if people < 1:
        raise ValueError("Someone has to pay.")
    share, left_over = divmod(cents, people)
    return [share + 1] * left_over + [share] * (people - left_over)
