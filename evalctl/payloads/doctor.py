"""The data of `doctor`."""

from typing import Any, Literal

from msgspec import Struct

from evalctl.contract.errors import Failure, Notice
from evalctl.payloads.running.state import Action

Health = Literal["healthy", "degraded", "unhealthy", "not_configured", "unknown"]


class DoctorAction(Action, frozen=True, kw_only=True):
    """A command that `doctor` recommends."""

    is_destructive: bool


class Component(Struct, frozen=True, omit_defaults=True):
    """The result of one check. `observed` holds the facts that it rests on."""

    state: Health
    details: str
    observed: dict[str, Any] | None = None
    errors: tuple[Failure, ...] = ()
    warnings: tuple[Notice, ...] = ()
    recommended_action: DoctorAction | None = None


class DoctorOutcome(Struct, frozen=True):
    """The worst state of any component.

    `doctor` reports and never fails, so `exit_code_kind` is always `success`.
    """

    kind: Literal["healthy", "degraded", "unhealthy"]
    exit_code_kind: Literal["success"]


class DoctorData(Struct, frozen=True, kw_only=True):
    """The answer of `doctor`."""

    operation_outcome: DoctorOutcome
    components: dict[str, Component]
    recommended_action: DoctorAction
    fallbacks_active: tuple[str, ...]
    next_check_after_seconds: int
