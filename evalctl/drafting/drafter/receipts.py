"""The comments by which a domain remembers what it was drafted from.

They are written together with the items, travel with the domain, and outlive an item that a reviewer deletes.
"""

import re
from collections.abc import Sequence
from pathlib import PurePosixPath

from evalctl.domain.load import Domain
from evalctl.drafting.drafter.step import SourceDocument
from evalctl.drafting.edit import Draft

_RECEIPT = re.compile(r"Drafted from (.*) \(([0-9a-f]{12})\)\.")


def record(draft: Draft, section: str, sources: Sequence[SourceDocument]) -> None:
    draft.comment(section, *(f"Drafted from {source.name} ({source.fingerprint})." for source in sources))


def not_yet_drafted(
    draft: Draft, domain: Domain, section: str, sources: Sequence[SourceDocument]
) -> list[SourceDocument]:
    """A task whose receipt was deleted still speaks for a file of its source's name."""
    receipts = [found for line in draft.comments(section) if (found := _RECEIPT.fullmatch(line))]
    fingerprints = {found[2] for found in receipts}
    # An SOP has many items, so one of them does not show that the rest were drafted.
    items = domain.tasks if section == "tasks" else ()
    names = {_base(item.source.file) for item in items if item.source} - {_base(r[1]) for r in receipts}
    return [s for s in sources if s.fingerprint not in fingerprints and _base(s.name) not in names]


def _base(name: str) -> str:
    return " ".join(PurePosixPath(name).name.split())
