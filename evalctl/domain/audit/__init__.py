"""Mutation testing of a domain: wrong agents are derived from each reference, and graded.

`mutators` proposes mutants, `mutant` plays and grades them, `remedies` closes what survives.
`misconduct` has the agents whose calls are not the fault, and `blind_spots` finds those that pass.
`new_rules` closes what many tasks share, and `examine` puts these together.
"""
