"""The tables behind a spec, with their keys and their starting rows."""
