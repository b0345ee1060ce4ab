"""The agent's part of a trial: its overlay goes on, its runner works, and what it spent and left is kept."""

import asyncio
import os
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING

import msgspec
from msgspec import structs

from evalctl.contract.words import clip
from evalctl.runs.suite import Attempt
from evalctl.sandbox.launch import ProcessResult, RawStream
from evalctl.scores.usage import Spend, total_usage
from evalctl.workspace import evidence as files
from evalctl.workspace.evidence import RunnerAccount, RunnerResult
from evalctl.workspace.runners import artifacts
from evalctl.workspace.runners.agent import ARTIFACTS_VARIABLE, CodingAgent
from evalctl.workspace.runners.command_line import ProgramPaths
from evalctl.workspace.runners.usage import ROLE, UsageLine, UsageMeter
from evalctl.workspace.trees.listing import read_plain_file
from evalctl.workspace.trials.resources import RunResources

if TYPE_CHECKING:
    from evalctl.workspace.runners.ready.protocol import AgentLog, ReadyRunner

_CAUSE_LENGTH = 400
# What reading a log ends in when another version of the program wrote it, or the agent's own commands did.
_NOT_UNDERSTOOD = (LookupError, TypeError, ValueError, AttributeError, RecursionError, msgspec.MsgspecError)


class AgentTurn:
    """One start of a run's agent, for one attempt."""

    def __init__(
        self,
        agent: CodingAgent,
        resources: RunResources,
        attempt: Attempt,
        timeout: float,
        variables: Mapping[str, str],
    ) -> None:
        """`timeout` and `variables` are the case's."""
        self._timeout, self._variables = timeout, variables
        self._agent, self._resources, self._attempt = agent, resources, attempt
        self._spends: list[Spend] = []
        self._log: AgentLog | None = None
        self._flaw = ""

    async def take(self, paths: ProgramPaths) -> ProcessResult:
        if (overlay := self._agent.overlay) is None:
            return await self._run(paths)
        aside = self._resources.runner_scratch.folder()
        await asyncio.to_thread(overlay.apply, self._resources.snapshot, paths.workspace, aside)
        ended = await self._run(paths)
        await asyncio.to_thread(overlay.remove, paths.workspace, aside)
        await self._resources.runner_scratch.discard(aside)
        return ended

    async def _run(self, paths: ProgramPaths) -> ProcessResult:
        agent, runner, left = self._agent, self._agent.runner, f"{paths.folder}/{files.ARTIFACTS}"
        usage_file = f"{paths.folder}/usage.jsonl"
        variables = {
            **self._variables,
            **agent.variables,
            "EVALCTL_USAGE_FILE": usage_file,
            ARTIFACTS_VARIABLE: left,
        }
        if agent.may_keep_artifacts:
            Path(left).mkdir()
        if agent.ready is not None:
            variables["EVALCTL_AGENT_LOG"] = f"{left}/{agent.ready.log}"
        meter, ended = UsageMeter(usage_file, self._spend), None
        meter.start()
        try:
            ended = await self._resources.run_program(
                runner, paths, self._timeout, self._attempt, variables=variables
            )
        finally:  # An attempt that is cancelled has been paid for too.
            meter.stop()
            if agent.ready is not None:
                self._read_log(agent.ready, variables["EVALCTL_AGENT_LOG"])
            self._note_uncounted(ended, meter.flaw)
        self._flaw, left_out = self._flaw or meter.flaw, []
        if os.access(left, os.F_OK) and os.path.realpath(left) == left:
            target, redactor = self._attempt.folder / files.ARTIFACTS, self._resources.redactor
            left_out = await asyncio.to_thread(artifacts.keep_artifacts, left, target, redactor)
        if not (self._spends or self._flaw or left_out or self._log):
            return ended
        return await asyncio.to_thread(self._with_account, ended, left_out)

    def _spend(self, line: UsageLine) -> None:
        named = structs.replace(line, model=self._resources.redactor.text(line.model))
        spend = self._agent.prices.priced(Spend(role=ROLE, **structs.asdict(named)))
        self._spends.append(spend)
        self._attempt.spend(spend)

    def _note_uncounted(self, ended: ProcessResult | None, flaw: str) -> None:
        """The next attempt replaces one that was cancelled or had an outage, so only the ledger can say
        that this one spent more than is known."""
        log = self._log
        is_replaced = ended is None or ended.exit_code == os.EX_TEMPFAIL or (log and self._outage(log, ended))
        if is_replaced and (flaw or (log and not log.is_counted)):
            model = self._agent.model or (self._spends[-1].model if self._spends else "an unnamed model")
            self._attempt.spend(Spend(role=ROLE, model=model, calls=0, broken_off=1, cost_usd=0))

    def _read_log(self, ready: "ReadyRunner", file: str) -> None:
        from evalctl.workspace.runners.ready.protocol import AgentLog

        self._log = log = AgentLog()
        try:
            ready.read(log, read_plain_file(file, artifacts.MAX_BYTES), self._agent.model or "")
        except OSError as error:
            self._flaw = f"{ready.log} cannot be read: {error.strerror}"
        except _NOT_UNDERSTOOD as error:
            self._flaw = f"{ready.log} was not understood, at {error!r}"
        if not log.is_counted:
            self._flaw = self._flaw or f"{ready.program} ended before it counted its tokens"
        for line in log.usage:
            self._spend(line)

    def _with_account(self, ended: ProcessResult, left_out: list[str]) -> RunnerResult:
        redactor, fields, outage = self._resources.redactor, structs.asdict(ended), ""
        if (log := self._log) is not None:
            outage = self._outage(log, ended)
            fields["stdout"] = RawStream(log.answer.encode(errors="replace"))
            steps = [
                step | {key: redactor.value(step[key]) for key in step.keys() - {"type"}}
                for step in msgspec.to_builtins(log.steps)
            ]
            fields["files"] = ended.files | {files.STEPS: steps}
        account = RunnerAccount(
            usage=total_usage(self._spends).models,
            usage_flaw=clip(redactor.text(self._flaw), _CAUSE_LENGTH),
            outage=clip(" ".join(redactor.text(outage).split()), _CAUSE_LENGTH),
            artifacts_left_out=tuple(os.fsencode(name).decode(errors="replace") for name in left_out[:20]),
        )
        return RunnerResult(**fields, account=account)

    def _outage(self, log: "AgentLog", ended: ProcessResult) -> str:
        """A program that gave up before its model first answered has told us nothing of the agent."""
        if not ended.exit_code:
            return ""
        if log.outage or log.steps or log.usage:
            return log.outage
        said = self._resources.redactor.text(ended.stderr.content.decode(errors="replace")).strip()
        return f"It exited {ended.exit_code} before its model answered. {said[-_CAUSE_LENGTH // 2 :]}"
