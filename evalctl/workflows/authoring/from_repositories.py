"""`import git` and `import swe-bench`: write a workspace suite whose fixtures are commits."""

import os
import re
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from functools import partial
from pathlib import Path

from msgspec import Struct

from evalctl.contract.codes import Code
from evalctl.contract.commands import shell_operator
from evalctl.contract.errors import EvalctlError, Notice, bad_value
from evalctl.contract.suggest import unknown
from evalctl.drafting.git import commits
from evalctl.drafting.git.proof import prove
from evalctl.drafting.patch_suite import TEST_FILES, PatchCase, PatchSuite
from evalctl.drafting.swe_bench import instances
from evalctl.files.editing import create_directory, exclusively
from evalctl.files.scratch import ScratchDirectory
from evalctl.payloads.imports import ImportedCase, LeftOut, RepositoryImportData
from evalctl.suites.definition import require_acknowledgment
from evalctl.suites.options import RunOptions
from evalctl.workflows.authoring.destination import check_destination
from evalctl.workflows.running.publish import require_folder
from evalctl.workspace.definition import WorkspaceDefinition
from evalctl.workspace.runners.command_line import split_command
from evalctl.workspace.spec.formats import SUITE_FILE
from evalctl.workspace.trees.git import GitFailed, Repository

DEFAULT_LAST = 50
_PYTEST = "python3 -m pytest {tests}"
_ASSIGNMENT = re.compile(r"[A-Za-z_]\w*=")


class ImportRequest(Struct, frozen=True, kw_only=True):
    """The flags that both imports take."""

    out: str
    test_argv: str | None = None
    test_timeout: float = 600
    setup: str | None = None
    env: Sequence[tuple[str, str]] = ()
    force: bool = False


class SuiteImport:
    """One import under way: the cases that are still in, and those that were left out."""

    def __init__(self, request: ImportRequest, sources: Mapping[Path, str], **scorer_keys: str) -> None:
        out = Path(request.out)
        argv = _test_command(_PYTEST if request.test_argv is None else request.test_argv)
        require_folder(out)
        self._check_destination = partial(
            check_destination, out, sources, "workspace suite", [SUITE_FILE], request.force
        )
        self._check_destination()
        self._out = out
        self._suite = PatchSuite(
            directory=Path(os.path.realpath(out)),
            test_argv=tuple(argv),
            test_timeout=request.test_timeout,
            setup=request.setup,
            env=dict(request.env),
            scorer_keys=scorer_keys,
        )
        self.cases: dict[str, PatchCase] = {}
        self._left_out: list[LeftOut] = []

    def add(self, found: PatchCase | LeftOut) -> None:
        if isinstance(found, LeftOut):
            self._left_out.append(found)
        else:
            self.cases[found.id] = found

    def leave_out(self, id: str, reason: str, detail: str) -> None:
        self._left_out.append(LeftOut(id, commits.title_of(self.cases.pop(id).task), reason, detail))

    @contextmanager
    def draft(self) -> Iterator[WorkspaceDefinition]:
        """The suite so far, in a scratch folder. A case that does not load is left out."""
        with closing(ScratchDirectory()) as scratch:
            while True:
                folder, ids = Path(scratch.folder()), list(self.cases)
                self._suite.write(list(self.cases.values()), folder, is_final=False)
                try:
                    definition = WorkspaceDefinition(folder, is_snapshot=False)
                    break
                except EvalctlError as error:
                    faults = {
                        ids[p.line - 1]: p for p in error.problems if p.line and p.file.endswith(".jsonl")
                    }
                    if not faults:
                        raise
                    for id, problem in faults.items():
                        self.leave_out(id, "unreadable", f"{problem.path}: {problem.message}")
            yield definition

    def finish(self) -> RepositoryImportData:
        """With no case, nothing is written."""
        cases, target, replaced = list(self.cases.values()), self._suite.directory, False
        if cases:
            target.parent.mkdir(parents=True, exist_ok=True)
            with exclusively(target.parent):
                replaced = self._check_destination()
                create_directory(target, partial(self._suite.write, cases, is_final=True), replace=True)
        return RepositoryImportData(
            suite=target.name,
            suite_dir=str(self._out) if cases else None,
            replaced=replaced,
            case_count=len(cases),
            pending_count=sum("review" in case.more for case in cases),
            cases=tuple(ImportedCase(case.id, commits.title_of(case.task)) for case in cases),
            left_out=tuple(self._left_out),
            left_out_counts=dict(Counter(each.reason for each in self._left_out)),
        )


def import_git(
    repo: Path,
    named: Sequence[str],
    last: int | None,
    request: ImportRequest,
    options: RunOptions,
    on_progress: Callable[[int, int], None],
) -> tuple[RepositoryImportData, list[Notice], bool]:
    """Returns the answer, its warnings, and whether `lint` needs the acknowledgment under these options.

    `on_progress` is told how many commits have had their tests run, and of how many.
    """
    work = SuiteImport(request, {repo: "the repository"})
    with _blaming("REPO", "Name the top folder of a clone on this machine."):
        repository = Repository(repo)
        latest = commits.latest_commits(repository, last or DEFAULT_LAST) if last or not named else []
    with _blaming("--commit", "`git log --oneline` lists the commits."):
        for commit in dict.fromkeys([*map(repository.resolve, named), *latest]):
            work.add(commits.case_of(repository, commit))
    with work.draft() as draft:
        definition, done = draft.confined(options), list[object]()
        # In a sandbox the suite asks for nothing that the invoker has not just typed.
        is_confined = definition.sandbox not in (None, "none")
        notices = [] if is_confined else require_acknowledgment(definition, options)
        needs_trust = not is_confined or bool(definition.beyond_sandbox(options, starts_agent=False))

        def advance(proof: object) -> None:
            done.append(proof)
            on_progress(len(done), len(definition.cases))

        on_progress(0, len(definition.cases))
        for id, proof in prove(definition.suite, advance, options.jobs).items():
            if proof.reason:
                work.leave_out(id, proof.reason, proof.detail)
    return work.finish(), notices, needs_trust


def import_swe_bench(
    file: Path, repos: Path, named: Sequence[str], request: ImportRequest
) -> RepositoryImportData:
    work = SuiteImport(request, {file: "the file", repos: "the clones"}, rule="swe-bench")
    if not repos.is_dir():
        raise bad_value("--repos", f"{repos} is no directory.", "Name the folder that holds the clones.")
    known = instances.read_instances(file)
    for id in dict.fromkeys(named) or known:
        if id not in known:
            raise unknown(Code.CASE_INVALID, f'{file} has no instance "{id}".', id, known, flag="--instance")
        work.add(instances.case_of(known[id], repos, needs_pytest=request.test_argv is None))
    with work.draft():
        return work.finish()


def _test_command(text: str) -> list[str]:
    """No shell reads it, so what only a shell understands would fail every commit, or test nothing."""
    flag, usage = "--test-argv", f"Write '{_PYTEST}'."
    in_shell = f"""For a shell, write: sh -c 'make && pytest "$@"' sh {TEST_FILES}"""
    words = split_command(flag, text, usage)
    if words[0] == TEST_FILES:
        raise bad_value(flag, "this names no program.", usage)
    if _ASSIGNMENT.match(words[0]):
        raise bad_value(flag, "this starts with a variable, and no program.", "Give it as --env NAME=VALUE.")
    if operator := shell_operator(words):
        raise bad_value(flag, f'no shell runs this, so "{operator}" would be an argument.', in_shell)
    if any(TEST_FILES in word and word != TEST_FILES for word in words):
        raise bad_value(flag, f"{TEST_FILES} is replaced only as a word of its own.", in_shell)
    return words


@contextmanager
def _blaming(flag: str, hint: str) -> Iterator[None]:
    try:
        yield
    except GitFailed as failure:
        raise bad_value(flag, str(failure), hint) from None
