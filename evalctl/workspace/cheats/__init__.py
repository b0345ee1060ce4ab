"""Agents that try to pass a case without doing its work, which `audit` plays."""
