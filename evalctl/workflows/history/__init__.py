"""`history`: the scores, costs and unsteady cases of a suite's stored runs."""
