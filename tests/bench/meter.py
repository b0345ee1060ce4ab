"""Runs a command and writes what it used: `python meter.py RESULT COMMAND...`.

Linux starts a child's peak memory at its parent's, so the parent has to be a process as small as this one.
"""

import os
import sys
import time

result, *command = sys.argv[1:]
started = time.perf_counter()
_, status, used = os.wait4(os.posix_spawnp(command[0], command, os.environ), 0)
wall = time.perf_counter() - started
peak_bytes = used.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
with open(result, "w") as file:  # noqa: PTH123
    print(os.waitstatus_to_exitcode(status), wall, used.ru_utime + used.ru_stime, peak_bytes, file=file)
