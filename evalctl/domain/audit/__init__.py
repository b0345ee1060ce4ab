"""Mutation testing of a domain: wrong agents are derived from each reference, and graded.

`kinds` proposes mutants, `judge` plays and grades them, `remedies` and `suggestion` close what survives,
and `examine` puts these together.
"""
