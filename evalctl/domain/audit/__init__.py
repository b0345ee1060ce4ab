"""Mutation testing of a domain: wrong agents are derived from each reference, and graded.

`mutators` proposes mutants, `mutant` plays and grades them, `remedies` closes what survives,
and `examine` puts these together.
"""
