"""How large an input may be. Each limit is far above real use, and past it the refusal is immediate."""

MAX_FILE_BYTES = 256 * 2**20
MAX_YAML_BYTES = 32 * 2**20
MAX_DEPTH = 100
# Values that aliases may add to a YAML file, beyond those written out in it.
MAX_ALIASED_VALUES = 1_000_000
# Faulty rows that are listed for one table. One slip can repeat in every row of a large file.
MAX_ROW_PROBLEMS = 20
