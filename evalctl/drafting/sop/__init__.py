"""`init --sop`: from a written procedure to invariants, and to comments on the rules that none can check."""

from evalctl.drafting.sop.step import SOFT_RULE, SopStep, adopt_policy, read_sop

__all__ = ["SOFT_RULE", "SopStep", "adopt_policy", "read_sop"]
