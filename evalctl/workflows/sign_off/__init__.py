"""`report --audience customer`: a run as a sign-off, for someone who owns the policy and reads no YAML."""
