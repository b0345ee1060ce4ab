"""`init --sop`: from a written procedure to invariants, and to comments on the rules that none can check."""
