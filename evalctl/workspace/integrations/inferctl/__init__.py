"""`--inferctl-task`: records which model inferctl would route a task to. It never stops a run."""

from evalctl.workspace.integrations.inferctl.capture import StoredPreflight, read_preflight
from evalctl.workspace.integrations.inferctl.client import Inferctl, open_inferctl

__all__ = ["Inferctl", "StoredPreflight", "open_inferctl", "read_preflight"]
