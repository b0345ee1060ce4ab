"""From the invoker's flags to gates. A gate that could test nothing is refused."""

from collections.abc import Sequence

from evalctl.contract.codes import Code
from evalctl.contract.commands import flag_words
from evalctl.contract.errors import Notice, bad_value
from evalctl.contract.suggest import unknown
from evalctl.runs.execution.order import outlook_of
from evalctl.runs.record import RunRecord
from evalctl.scores.cases import Case
from evalctl.scores.gates import GateRules
from evalctl.suites.option import declared
from evalctl.suites.options import RunOptions


def gate_rules(options: RunOptions, cases: Sequence[Case], *, has_baseline: bool) -> GateRules:
    tags = {tag for case in cases for tag in case.tags}
    for tag, _ in options.floors:
        if tag not in tags:
            message = f'--floor: no selected case has the tag "{tag}", so its floor would test nothing.'
            hint = "" if tags else "Tag some cases, or remove the floor."
            raise unknown(Code.CASE_INVALID, message, tag, tags, hint, flag="--floor")
    on_baseline = {
        "--fail-on-regression": options.fail_on_regression,
        "--fail-on-significant-drop": options.fail_on_significant_drop,
        "--compare-changed": options.compare_changed,
    }
    for flag, is_given in on_baseline.items():
        if is_given and not has_baseline:
            raise bad_value(flag, "there is nothing to compare with.", "Add --baseline RUN.")
    if options.allow_changed and not (options.fail_on_regression or options.fail_on_significant_drop):
        cause = "this relaxes --fail-on-regression and --fail-on-significant-drop, and neither is given."
        raise bad_value("--allow-changed", cause, "Add one of them.")
    return GateRules(
        fail_on_fail=options.fail_on_fail,
        fail_under=options.fail_under,
        floors=dict(options.floors),
        fail_on_regression=options.fail_on_regression,
        fail_on_significant_drop=options.fail_on_significant_drop,
        allow_changed=options.allow_changed,
        compare_changed=options.compare_changed,
    )


def gate_flags(options: RunOptions) -> list[str]:
    """The flags among these options that each ask for a gate."""
    fields = ("fail_on_fail", "fail_under", "floors", "fail_on_regression", "fail_on_significant_drop")
    return [declared(RunOptions)[field].label for field in fields if field in options.values()]


def idle_fail_fast(record: RunRecord, options: RunOptions) -> list[Notice]:
    """It is no error, since a CI job may pass the flag before it has a baseline."""
    if not options.fail_fast or (outlook := outlook_of(record)).can_fail():
        return []
    names = ", ".join(gate.name for gate in outlook.gates())
    cause = f"no trial could fail its gates ({names})" if names else "it has no gate and no critical case"
    message = f"--fail-fast cannot stop this run, as {cause}. Add --fail-on-fail or --fail-under PCT."
    return [Notice(Code.FAIL_FAST_IDLE, message)]


def gate_words(rules: GateRules) -> list[str]:
    """The flags that ask for these gates."""
    switches = {
        "--fail-on-fail": rules.fail_on_fail,
        "--fail-on-regression": rules.fail_on_regression,
        "--fail-on-significant-drop": rules.fail_on_significant_drop,
        "--allow-changed": rules.allow_changed,
        "--compare-changed": rules.compare_changed,
    }
    words = [flag for flag, is_on in switches.items() if is_on]
    if rules.fail_under is not None:
        words += ["--fail-under", str(rules.fail_under).removesuffix(".0")]
    for tag, least in rules.floors.items():
        words += flag_words("--floor", f"{tag}={least}".removesuffix(".0"))
    return words
