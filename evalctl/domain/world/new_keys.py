"""The keys that new rows get."""

from evalctl.domain.spec.domain import NUMBER

# Far from the quantities and the seeded keys that a row is likely to hold.
_FIRST_NUMBER = 1000


def new_key(table: str, key_format: str | None, number: int) -> str | int:
    """The table's key with this number. It is the same in every trial, so that calls can be replayed."""
    if key_format is None:
        return f"{table}-{number}"
    if key_format == "integer":
        return _FIRST_NUMBER + number
    if key_format == "uuid":
        import uuid  # It is slow to import, and few domains need it.

        digest = uuid.uuid5(uuid.NAMESPACE_OID, f"{table}-{number}")
        return str(uuid.UUID(int=digest.int, version=4))
    return key_format.replace(NUMBER, str(_FIRST_NUMBER + number))
