"""Runs evalctl as a script would. Every envelope that any test sees is held to the contract here."""

import hashlib
import io
import json
import os
import shlex
import signal
import subprocess
import sys
import time
from contextlib import redirect_stderr, suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from jsonschema import Draft202012Validator

from evalctl.cli.dispatch import dispatch
from evalctl.cli.parsing import parse
from evalctl.cli.verb import UNIVERSAL_CODES
from evalctl.contract.errors import EvalctlError
from tests import schemas

EVALCTL = str(Path(sys.executable).with_name("evalctl"))
ACK = "--acknowledge-unsandboxed-runner"


@dataclass
class Reply:
    argv: list
    exit: int
    stdout: str
    stderr: str

    @property
    def envelope(self):
        return json.loads(self.stdout)

    @property
    def data(self):
        assert self.envelope["ok"], self.stderr
        return self.envelope["data"]

    @property
    def error(self):
        assert not self.envelope["ok"], self.stdout
        return self.envelope["errors"][0]

    @property
    def warnings(self):
        return [warning["code"] for warning in self.envelope["warnings"]]

    @property
    def commands(self):
        return [offer["command"] for offer in self.envelope["commands"]]


class Cli:
    """`cli("run", "x")` runs in this process. `cli.spawn(...)` and `cli.process(...)` start a real one."""

    def __init__(self, cwd):
        self.cwd = cwd
        self.replies = []
        self._children = []

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for child in self._children:
            if child.poll() is None:
                with suppress(ProcessLookupError):
                    os.killpg(child.pid, signal.SIGKILL)
            child.communicate()

    def __call__(self, *argv):
        argv, out, err = [str(word) for word in argv], io.StringIO(), io.StringIO()
        with redirect_stderr(err):
            exit = dispatch(argv, out)
        return self._checked(Reply(argv, exit, out.getvalue(), err.getvalue()))

    def paste(self, command):
        """Run an offered command."""
        program, *argv = shlex.split(command)
        assert program == "evalctl"
        return self(*argv)

    def spawn(self, *argv, **popen):
        options = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE} | popen
        child = subprocess.Popen(
            [EVALCTL, *map(str, argv)], encoding="utf-8", start_new_session=True, **options
        )
        self._children.append(child)
        return child

    def finish(self, child, stdin=None):
        stdout, stderr = child.communicate(stdin, timeout=180)
        self._children.remove(child)
        return self._checked(Reply(child.args[1:], child.returncode, stdout or "", stderr or ""))

    def process(self, *argv, stdin=None, **popen):
        return self.finish(
            self.spawn(*argv, **({} if stdin is None else {"stdin": subprocess.PIPE}), **popen), stdin
        )

    def write(self, name, text):
        path = self.cwd / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, encoding="utf-8")
        return path

    def read_json(self, name):
        return json.loads((self.cwd / name).read_bytes())

    def _checked(self, reply):
        self.replies.append(reply)
        verb = verb_of(reply.argv)
        is_protocol = verb is not None and verb.speaks_protocol and "--json" not in reply.argv
        if reply.stdout.startswith("{") and not is_protocol:
            hold_to_contract(reply)
        return reply


def wait_until(condition, what="the condition"):
    """The limit only keeps a broken test from hanging."""
    deadline = time.monotonic() + 120
    while not (found := condition()):
        assert time.monotonic() < deadline, f"Gave up waiting for {what}."
        time.sleep(0.005)
    return found


def tree(path):
    """Every path under a directory with its content, to show that nothing was written."""
    return {str(file.relative_to(path)): file.is_file() and file.read_bytes() for file in path.rglob("*")}


def verb_of(argv):
    with suppress(EvalctlError):
        return parse.find_verb(parse.verb_first(argv))[0]


@cache
def _validator(top):
    return Draft202012Validator(schemas.envelope_schema() if top is None else schemas.verb_schema(top))


def hold_to_contract(reply):
    envelope, verb = reply.envelope, verb_of(reply.argv)
    assert reply.stdout.count("\n") == 1
    _validator(None).validate(envelope)
    if envelope["ok"]:
        if not any(word.startswith("--fields") for word in reply.argv):
            _validator(verb.name.split()[0]).validate(envelope["data"])
        canon = json.dumps(envelope["data"], sort_keys=True, separators=(",", ":"), ensure_ascii=False)
        digest = hashlib.sha256(canon.encode("utf-8", "backslashreplace")).hexdigest()
        assert envelope["meta"]["data_hash"] == f"sha256:{digest}"
    else:
        (error,) = envelope["errors"]
        assert (envelope["data"], envelope["warnings"], envelope["commands"]) == (None, [], [])
        assert error["exit_code"] == reply.exit
        assert error["hint"]
        assert error["code"] != "E_INTERNAL" or os.environ.get("EXPECT_INTERNAL_ERROR"), error["message"]
    if verb is not None:
        codes = {item["code"] for item in envelope["errors"] + envelope["warnings"]}
        assert codes <= {*verb.codes, *UNIVERSAL_CODES}, f"`{verb.name}` does not declare all of {codes}"
        in_grep_style = "grep" in " ".join([*reply.argv, os.environ.get("EVALCTL_EXIT_STYLE", "")])
        if not codes.intersection(UNIVERSAL_CODES) and not in_grep_style:
            assert reply.exit in verb.exits
