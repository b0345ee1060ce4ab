"""What the steps that ask a model share: the calls, the kept answers, and the checks on what comes back."""
