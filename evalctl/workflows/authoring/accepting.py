"""What `review --accept` does alike for every kind of suite."""

from collections.abc import Container, Iterable, Sequence

from evalctl.contract.codes import Code
from evalctl.contract.errors import EvalctlError
from evalctl.contract.suggest import unknown
from evalctl.payloads.drafting import AcceptData, AcceptedItem


def split_names(given: Iterable[str], known: Container[str]) -> list[str]:
    """Each value is one name, or several with commas between them. An id may itself have a comma."""
    lists = ([text] if text in known else list(map(str.strip, text.split(","))) for text in given)
    return [name for names in lists for name in list(filter(None, names)) or [",".join(names)]]


def not_named(name: str, nouns: str, pending: Sequence[str]) -> EvalctlError:
    message = f'--accept: no {nouns} is named "{name}", so nothing was accepted.'
    error = unknown(Code.CASE_INVALID, message, name, pending, flag="--accept")
    if name.lower() == "all" or any(mark in name for mark in "* "):
        hint = "Name each item that you have read, as in --accept one --accept two. Nothing accepts all."
        return error.amend(hint=hint, did_you_mean=None)
    return error if pending else error.amend(hint="Nothing is pending review.")


def accept_data(suite: str, items: Sequence[AcceptedItem], were_pending: int) -> AcceptData:
    changed = sum(each.changed for each in items)
    return AcceptData(
        suite=suite,
        accepted=items[0].item,
        changed=changed > 0,
        items=tuple(items),
        pending_count=were_pending - changed,
    )
