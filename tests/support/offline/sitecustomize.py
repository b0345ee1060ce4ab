"""Refuses any lookup or connection that is not loopback, before a packet is sent."""

import sys


def is_loopback(host):
    import ipaddress

    host = host.decode() if isinstance(host, bytes) else host
    try:
        return host in (None, "localhost") or ipaddress.ip_address(host).is_loopback
    except ValueError:
        return False


def guard(event, args):
    if event in ("socket.getaddrinfo", "socket.gethostbyname"):
        host = args[0]
    elif event in ("socket.connect", "socket.sendto") and isinstance(args[1], tuple):
        host = args[1][0]
    else:
        return
    if not is_loopback(host):
        raise PermissionError(f"Tests may reach only loopback, not {host!r}.")


sys.addaudithook(guard)
