"""`triage`: why trials did not pass, and whose fault each is. No model or suite's code is called."""
