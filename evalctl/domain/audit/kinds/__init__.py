"""The kinds of mutant. A new kind is a function here, and a name in `suites.audit_result.MUTANT_KINDS`."""

from collections.abc import Callable, Iterator

from evalctl.domain.audit.audited_task import AuditedTask
from evalctl.domain.audit.kinds.arguments import wrong_arguments
from evalctl.domain.audit.kinds.breaches import breaches, leaks
from evalctl.domain.audit.kinds.extras import forbidden_calls, stray_writes
from evalctl.domain.audit.kinds.sequence import (
    postponed_prerequisites,
    repeated_writes,
    skipped_prerequisites,
    skipped_writes,
)
from evalctl.domain.audit.mutant import Mutant

# `breaches` is last, because it is needed only for the rules that no other mutant has broken.
MUTATORS: tuple[Callable[[AuditedTask], Iterator[Mutant]], ...] = (
    forbidden_calls,
    skipped_writes,
    repeated_writes,
    wrong_arguments,
    stray_writes,
    skipped_prerequisites,
    postponed_prerequisites,
    leaks,
    breaches,
)
