"""Tries a call again when the network lets it down."""


def retry(call, attempts, sleep):
    """Returns what `call` returns, trying again after a ConnectionError.

    It sleeps 1, 2, 4... seconds between attempts. When they are used up it raises the last error at once.
    """
    for attempt in range(attempts - 1):
        try:
            return call()
        except ConnectionError:
            sleep(2**attempt)
    return call()
