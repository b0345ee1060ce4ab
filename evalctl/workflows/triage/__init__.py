"""`triage`: why trials did not pass, and whose fault each is. No model is called."""
