"""What a task asks for, in words, and how the agent's calls differ from its reference. No code runs."""
