"""`--inferctl-task`: records which model inferctl would route a task to. It never stops a run."""

from evalctl.workspace.integrations.inferctl.capture import Capture, read_capture
from evalctl.workspace.integrations.inferctl.session import Inferctl, open_inferctl

__all__ = ["Capture", "Inferctl", "open_inferctl", "read_capture"]
