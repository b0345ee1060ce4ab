"""A reference's calls beside the agent's, worded the same for a page and for a terminal."""

from collections import Counter
from collections.abc import Sequence

from evalctl.domain.audit.records import is_prose
from evalctl.reports.wording.tone import Tone
from evalctl.scores.trial import Outcome
from evalctl.suites.results.explanation import CallPair

TITLE = "Calls beside the reference"

_TALLIED = {"missing": "missing", "different": "different", "extra": "extra", "moved": "out of order"}


def tally(calls: Sequence[CallPair]) -> str:
    """`1 missing, 2 extra`."""
    counts = Counter[str](pair.match for pair in calls)
    differences = (f"{counts[match]:,} {words}" for match, words in _TALLIED.items() if counts[match])
    return ", ".join(differences) or "all the same"


def is_suspect(pair: CallPair) -> bool:
    """Whether this can be why a trial failed. One more look-up seldom is."""
    return pair.writes if pair.match == "extra" else pair.match != "same"


def tone(pair: CallPair, outcome: Outcome) -> Tone:
    """A reference is only one right way, so no difference from it is painted in a trial that passed."""
    if outcome != "failed" or not is_suspect(pair):
        return "plain"
    return "doubt" if pair.match == "moved" else "bad"


def remark(pair: CallPair) -> str:
    """What the two calls do not show by themselves."""
    if pair.match == "moved":
        return f"It is step {pair.step} of the reference."
    if pair.differing:
        return f"It differs in {', '.join(pair.differing)}" + ("." if pair.ok else ", and failed.")
    if pair.match == "different":
        return "It succeeded, and should have failed." if pair.ok else "It failed."
    if pair.ok is False:
        return "It failed, which the reference allows." if pair.match == "same" else "It failed."
    return "Only its free text differs, which no check reads." if _is_reworded(pair) else ""


def _is_reworded(pair: CallPair) -> bool:
    if pair.match != "same" or not isinstance(pair.args, dict):
        return False
    return any(
        is_prose((name,)) and pair.args.get(name) != text for name, text in pair.reference_args.items()
    )
