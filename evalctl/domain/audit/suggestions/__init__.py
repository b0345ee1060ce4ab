"""What the audit suggests for a wrong agent that passes: a check in the task, or a new invariant."""
