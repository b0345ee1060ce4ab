"""Runs one suite in real processes, under faults, and holds what comes of it against the agent's own log."""

import os
import random
import re
import shutil
from collections import Counter

from tests.support.cli import Reply, hold_to_contract, wait_until

# `make drills` sets this. Every sweep then takes every step, and not a sample.
KILLS = int(os.environ.get("DRILL_KILLS", "0"))
SEED = int(os.environ.get("DRILL_SEED", "0"))


class Rig:
    """The run `r` of a suite of `kind`. Each process that works on it is a life.

    `flags` and `env` go to every life, but not to the undisturbed run that gives the `expected` results.
    `suite` goes to the kind's `write`.
    """

    def __init__(self, cli, forker, kind, *, cases=3, k=1, jobs=2, seconds=0, flags=(), env=None, **suite):
        self.cli, self.kind, self.jobs, self.trials = cli, kind, jobs, cases * k
        self.flags, self.env = tuple(flags), env or {}
        self.runs, self.scratch = cli.cwd / "evals/runs", cli.cwd / "tmp"
        self.path, self.trouble = self.runs / "r", cli.cwd / "trouble"
        self._forker, self._log = forker, cli.cwd / "log"
        self._first = ("run", "s", "--run-id", "r", "-k", k, "--jobs", jobs, *kind.cast)
        self.scratch.mkdir()
        kind.write(cli, cases, seconds, **suite)
        self.life = 0
        self.reset()
        self._launch(self._first, {}, ("count_steps", str(cli.cwd / "steps")))
        self.expected = _essence(self.wait().data)
        self.steps = (cli.cwd / "steps").stat().st_size
        self.reset()

    def reset(self):
        """Forget the run. Lives go on being counted, since a dead one's runner may still write to the log."""
        for entry in self.runs.glob("*/"):
            shutil.rmtree(entry)
        self._log.mkdir(exist_ok=True)
        for entry in self._log.iterdir():
            entry.unlink()
        self._born, self._life_of, self._finished, self._may_lose = self.life + 1, {}, set(), {}

    def start(self, *flags, fault=None, resume=False):
        """`fault` is the name of a function in faults.py, and its arguments after the first."""
        words = ("run", "--resume", "r", *self.kind.cast) if resume else self._first
        self._launch((*words, *self.flags, *flags), self.env, fault)

    def wait(self, may_lose=None):
        """`may_lose` attempts may be cut short: by default none if the life ended well, else `jobs`."""
        code, stdout = self._forker.wait()
        reply = Reply(self._argv, code, stdout, (self.cli.cwd / "stderr").read_text(errors="replace"))
        if code >= 0:
            assert stdout, f"Exit {code}, and no answer. {reply.stderr}"
            hold_to_contract(reply)
        self._may_lose[self.life] = (self.jobs if code else 0) if may_lose is None else may_lose
        self.logged("start")
        self._finished |= self.stored()
        return reply

    def run(self, *flags, **how):
        self.start(*flags, **how)
        return self.wait()

    def wait_for(self, condition):
        """Until `condition` holds, or the life is over."""
        wait_until(lambda: condition() or self._forker.has_ended())

    def kill(self):
        self._forker.kill()
        return self.wait()

    def logged(self, event, life=None):
        """The tokens of the attempts that reached `start`, `end` or, in a workspace, `scoring`."""
        tokens = {entry.stem for entry in self._log.glob(f"*.{event}")}
        for token in tokens:  # One that $DRILL_LIFE did not reach belongs to the life that first saw it.
            self._life_of.setdefault(token, int(token.partition("-")[0] or self.life))
        return {t for t in tokens if self._life_of[t] >= self._born and life in (None, self._life_of[t])}

    def stored(self):
        """The tokens of the attempts that are whole in the run, whether marked or not."""
        folders = filter(self.kind.is_whole, self.path.glob("cases/*"))
        texts = ((folder / self.kind.evidence).read_text() for folder in folders)
        return {token for text in texts for token in re.findall(r"token=([\w-]+)", text)[:1]}

    def marked(self):
        return {marker.parent.name for marker in self.path.glob("cases/*/state.json")}

    def excuse(self, token):
        """The drill itself destroyed this attempt's evidence."""
        self._finished.discard(token)
        self._may_lose[self._life_of[token]] += 1

    def finish(self):
        """Let one more life end the run, and judge it all."""
        self.trouble.unlink(missing_ok=True)
        reply = self.run(resume=self.path.exists())
        self.judge(reply)
        return reply

    def judge(self, reply):
        assert _essence(reply.data) == self.expected
        kept = self.stored()
        assert self._finished <= kept, f"Finished trials were lost: {self._finished - kept}"
        assert len(kept) == self.trials and kept <= self.logged("end"), "A kept attempt never ended."
        lost = Counter(self._life_of[token] for token in self.logged("start") - kept)
        excess = {life: count for life, count in lost.items() if count > self._may_lose[life]}
        assert not excess, f"More was repeated than can have been in progress. By life: {excess}"

    def _launch(self, argv, env, fault):
        self.life += 1
        self._argv = [str(word) for word in argv]
        self._forker.start(
            argv=self._argv,
            cwd=str(self.cli.cwd),
            env={**os.environ, "TMPDIR": str(self.scratch), "DRILL_LIFE": str(self.life), **env},
            stderr=str(self.cli.cwd / "stderr"),
            fault=fault and (fault[0], [str(self.runs), str(self.scratch)], *fault[1:]),
        )


def _essence(data):
    return data["outcome"], data["report_hash"], data["scores"]["verdicts"]


def some_steps(rig, salt):
    """One from each half of the run, or under `make drills` all of them."""
    if KILLS:
        return range(rig.steps)
    chance = random.Random(f"{SEED} {salt}")
    return [int((half + chance.random()) * rig.steps / 2) for half in range(2)]
