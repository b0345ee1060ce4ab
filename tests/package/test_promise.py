"""A program that was written against a release keeps working."""

from typing import Any

import pytest
from msgspec import Struct, structs

import evalctl
from evalctl.cli.verbs import report
from evalctl.contract.codes import Code, Exit
from evalctl.payloads.running import outcome
from evalctl.workflows import api
from tests.package import promise


def test_nothing_that_was_promised_is_removed_or_narrowed():
    released = promise.pinned()
    assert "evalctl run --trials" in released, "Restore goldens/promise.json."
    assert promise.breaches(released, promise.today()) == []


def test_a_breach_is_named_and_outlasts_regenerating_while_an_addition_is_kept(monkeypatch):
    class WrittenReport(Struct):
        format: int

    def load_results(run: str, strict: Any) -> evalctl.Results: ...

    def edited(param):
        changes = {"format": {"choices": ("html", "json", "markdown", "pdf")}, "out": {"names": ("--out",)}}
        return structs.replace(param, required=param.field == "run", **changes.get(param.field, {}))

    before = promise.today()
    monkeypatch.setattr(
        report, "VERB", structs.replace(report.VERB, params=tuple(map(edited, report.VERB.params)))
    )
    monkeypatch.setattr(outcome, "WrittenReport", WrittenReport)
    monkeypatch.setattr(api, "load_results", load_results)
    monkeypatch.setattr(evalctl, "__all__", [name for name in evalctl.__all__ if name != "Verdict"])
    monkeypatch.delattr(evalctl.Session, "tools")
    monkeypatch.setattr(Code.RUN_BUSY, "exit", Exit.CONFLICT)
    monkeypatch.delitem(promise.ENV_VARS, "NO_COLOR")
    after = promise.today()

    found = promise.breaches(before, after)
    assert set(found) >= {
        "code E_RUN_BUSY lost: exit 4",
        "data of report: .format gained: may be integer",
        "data of report: .path is gone",
        "environment NO_COLOR is gone",
        "evalctl report --format lost: choice junit",
        "evalctl report -o is gone",
        "evalctl report gained: needs argument 1",
        "python Session.tools is gone",
        "python Verdict is gone",
        "python load_results gained: needs strict",
        "python load_results(run) lost: takes PathLike",
    }
    regenerated = promise.extended(before, after)
    assert promise.breaches(regenerated, after) == found
    assert "evalctl report --format lost: choice pdf" in promise.breaches(regenerated, before)


@pytest.mark.parametrize(
    "new",
    [{"a": {"+x", "!y"}, "b": {"!z"}}, {"a": {"+x", "+w", "!y"}}, {"a": {"+x"}}],
    ids=["a new name", "gives more", "asks less"],
)
def test_giving_more_or_asking_less_is_no_breach_and_cannot_be_taken_back(new):
    old = {"a": {"+x", "!y"}}
    assert (promise.breaches(old, new), promise.extended(old, new)) == ([], new)
    assert promise.breaches(new, old) != []
