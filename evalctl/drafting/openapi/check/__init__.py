"""The self-check, which calls each drafted tool as a client of the spec would."""
