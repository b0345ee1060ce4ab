"""The limits on the size of input. Each is far above real use, and past it the refusal is immediate."""

MAX_FILE_BYTES = 256 * 2**20
MAX_YAML_BYTES = 32 * 2**20
# A line of JSON Lines or CSV.
MAX_LINE_CHARACTERS = 32 * 2**20
# In one JSON text or CSV table. Parsed, a value takes up to 25 times its size in the file.
MAX_VALUES = 10_000_000
MAX_DEPTH = 100
# A float holds a number this long.
MAX_DIGITS = 300
# Values that aliases may add to a YAML file, beyond those written out in it.
MAX_ALIASED_VALUES = 1_000_000
MAX_ALIASED_CHARACTERS = 32 * 2**20
# Faults after which the rest of a file is not parsed.
MAX_PROBLEMS = 200
# Faulty rows that are listed for one table. One slip can repeat in every row of a large file.
MAX_ROW_PROBLEMS = 20
# CPU time for applying one pattern or JSON Schema to one value, and what each MiB of the value adds.
MATCH_SECONDS = 2.0
MATCH_SECONDS_PER_MIB = 4.0
# Characters in a pattern once its repeats are written out, so that `a{500}` counts as 500.
MAX_PATTERN_SIZE = 1_000_000
