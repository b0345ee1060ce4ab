"""The program of every queued job: it fetches the runner from evalctl, and then becomes it.

spoolctl stores a job's command, adds the worker's whole environment and writes uncapped output to disk.
So the command, its variables and its pipes come over a private socket, which dies with the evalctl that
opened it. This file runs as a script, on the standard library alone.
"""

import marshal
import os
import signal
import socket
import sys


def become_runner(address: str) -> None:
    with socket.socket(socket.AF_UNIX) as connection:
        try:
            connection.connect(address)
            connection.sendall(b"%d\n" % os.getpid())
            _, pipes, _, _ = socket.recv_fds(connection, 1, 2)
            argv, env, stdin = marshal.loads(connection.makefile("rb").read())
        except (OSError, EOFError):
            sys.exit("The evalctl that queued this job no longer waits for it, so nothing was run.")
        try:
            for target, source in enumerate([os.open(stdin, os.O_RDONLY), *pipes]):
                os.dup2(source, target)
                os.close(source)
            for ignored_by_python in (signal.SIGPIPE, signal.SIGXFSZ):
                signal.signal(ignored_by_python, signal.SIG_DFL)
            os.execvpe(argv[0], argv, env)
        except (OSError, ValueError) as error:
            connection.sendall(f"{argv[0]}: {getattr(error, 'strerror', error)}".encode(errors="replace"))
            sys.exit(127)


if __name__ == "__main__":
    become_runner(sys.argv[1])
