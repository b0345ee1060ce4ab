"""Free ports for agents' processes. Two that got the same one would answer each other's trials."""

import errno
import random
import socket

from evalctl.conversation.serving.listening import LOOPBACK

# Below those that a system gives to outgoing connections, so none takes it while the agent starts up.
_PORTS = range(20_000, 30_000)
_TRIES = 200


def claim_port() -> socket.socket:
    """A UDP socket, whose number is free as a TCP port. While it is open, no evalctl picks that number."""
    for port in random.SystemRandom().sample(_PORTS, _TRIES):
        claim = socket.socket(type=socket.SOCK_DGRAM)
        try:
            claim.bind((LOOPBACK, port))
            with socket.socket() as probe:
                probe.bind((LOOPBACK, port))
        except OSError:
            claim.close()
        else:
            return claim
    raise OSError(errno.EADDRINUSE, f"no port from {_PORTS.start} to {_PORTS.stop - 1} is free")
