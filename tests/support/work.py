"""Measures work by counting function calls, which no other load on the machine can change."""

import sys


def function_calls(work):
    made = 0

    def count(*_):
        nonlocal made
        made += 1

    sys.setprofile(count)
    try:
        work()
    finally:
        sys.setprofile(None)
    return made
