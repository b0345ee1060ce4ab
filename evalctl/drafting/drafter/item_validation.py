"""The validation of one drafted item, before it is written into the domain."""

from copy import copy
from typing import Any

from evalctl.contract.errors import EvalctlError
from evalctl.domain.load import Domain
from evalctl.domain.validation.domain import validate
from evalctl.drafting.edit.escaping import escape_templates


class ItemRejected(ValueError):
    """The error that says why part of an answer cannot go into the domain."""


def with_item(domain: Domain, section: str, item: dict[str, Any]) -> tuple[Domain, list[str]]:
    """The domain with one more item at the end of a section, and the warnings about that item.

    No file is parsed again, so this is quick enough to do for each part of each answer.
    """
    source = copy(domain.source)
    items = source.value.get(section) or []
    source.value = source.value | {section: [*items, escape_templates(item, (section, len(items)))]}
    try:
        stage, warnings = validate(source)
    except EvalctlError as error:
        raise ItemRejected(" ".join(dict.fromkeys(problem.message for problem in error.problems))) from None
    own = f"{section}[{len(items)}]"
    return Domain(source, stage, warnings), [each.message for each in warnings if each.path.startswith(own)]
