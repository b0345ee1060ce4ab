"""A checkout of sierra-research/tau-bench (version 1), as a domain. Its sources are parsed, and never run."""
