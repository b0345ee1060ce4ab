"""The guard is tried with audit events alone, so no socket is opened and no name is looked up."""

import subprocess
import sys

import pytest


@pytest.mark.parametrize("event", ["socket.connect", "socket.sendto"])
def test_the_guard_lets_only_loopback_through(event):
    sys.audit(event, None, ("127.0.0.1", 80))
    with pytest.raises(PermissionError, match="only loopback"):
        sys.audit(event, None, ("elsewhere.invalid", 80))


def test_a_child_process_has_the_guard_too():
    code = "import sys; sys.audit('socket.getaddrinfo', 'elsewhere.invalid')"
    child = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=False)
    assert "Tests may reach only loopback" in child.stderr
