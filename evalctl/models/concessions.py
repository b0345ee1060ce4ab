"""How a request is eased when a model refuses a part of it. No API says beforehand what a model takes."""

from msgspec import structs

from evalctl.models.chat import ChatRequest
from evalctl.models.failures import ChatError
from evalctl.models.wordings import context_size_in

# A limit is halved only while it is above this. The room that a context has left may be very little.
_LOWEST_LIMIT = {"limit_too_high": 1024, "no_room_for_reply": 256}


def eased(request: ChatRequest, error: ChatError) -> ChatRequest | None:
    """The request without what the error objects to. None if nothing can be given up."""
    if error.meaning in _LOWEST_LIMIT:
        can_halve = request.max_tokens > _LOWEST_LIMIT[error.meaning]
        return structs.replace(request, max_tokens=request.max_tokens // 2) if can_halve else None
    if request.show_updates and error.meaning == "updates_refused":
        return structs.replace(request, show_updates=False)
    # Servers have too many ways to refuse a schema for all of them to be listed.
    may_be_schema = error.status in (400, 413, 422) and error.meaning in (None, "updates_refused")
    if request.json_schema is not None and (error.meaning == "schema_refused" or may_be_schema):
        return structs.replace(request, json_schema=None)
    return None


class Concessions:
    """What one model is known to refuse, so that later requests do not ask for it."""

    def __init__(self) -> None:
        self._max_tokens: int | None = None
        self._refused_schemas: list[object] = []
        self._refuses_updates = False

    def applied(self, request: ChatRequest) -> ChatRequest:
        return structs.replace(
            request,
            max_tokens=min(request.max_tokens, self._max_tokens or request.max_tokens),
            json_schema=None if request.json_schema in self._refused_schemas else request.json_schema,
            show_updates=request.show_updates and not self._refuses_updates,
        )

    def learn(self, refused: ChatRequest, error: ChatError, accepted: ChatRequest) -> None:
        self._refuses_updates |= refused.show_updates and not accepted.show_updates
        if refused.json_schema != accepted.json_schema:
            self._refused_schemas.append(refused.json_schema)
        # One conversation that nearly fills the context must not shorten the replies of the others.
        context = context_size_in(error.quoted)
        fits_no_prompt = context is not None and refused.max_tokens >= context
        if error.meaning == "limit_too_high" or (error.meaning == "no_room_for_reply" and fits_no_prompt):
            self._max_tokens = min(accepted.max_tokens, self._max_tokens or accepted.max_tokens)
