"""The keys of an agent file. Its JSON Schema is derived from these types."""

from typing import Annotated, Any, Literal

from msgspec import Meta, Struct

Word = str | int | float | bool

_Text = Annotated[str, Meta(min_length=1)]
_SESSION = "Where an answer holds the id that the service issues. From then on, $session is that id."


class Opening(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """What happens before the caller speaks: a request that opens the conversation, a greeting, or both."""

    path: Annotated[
        _Text | None, Meta(description="Where the opening request goes, such as /threads (default: `url`).")
    ] = None
    request: Annotated[Any, Meta(description="The JSON body of the opening request (default: {}).")] = None
    session: Annotated[_Text | None, Meta(description=_SESSION)] = None
    reply: Annotated[_Text | None, Meta(description="Where its answer holds the agent's greeting.")] = None
    message: Annotated[
        str | None,
        Meta(description="A message such as /start, sent as an ordinary turn. Its reply is the greeting."),
    ] = None

    @property
    def has_request(self) -> bool:
        return (self.path, self.request, self.session, self.reply) != (None,) * 4


class Stream(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """Which events of a streamed answer make up the reply."""

    event: Annotated[_Text | None, Meta(description="Only server-sent events of this name count.")] = None
    where: Annotated[dict[str, Any], Meta(description="Only events with these values count, by path.")] = {}
    take: Annotated[
        Literal["all", "last"],
        Meta(description="`all` joins the events' texts. `last` is for events that each hold the whole."),
    ] = "all"


class AgentFile(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """How to reach a deployed agent, and how to start it."""

    protocol: Annotated[
        Literal["chat", "openai", "responses", "a2a"],
        Meta(description="`chat` is any JSON API, which `request` and `reply` describe."),
    ] = "chat"
    url: Annotated[_Text, Meta(description="Where each turn is sent.")]
    headers: Annotated[dict[str, Word], Meta(description="The headers of every request.")] = {}
    request: Annotated[
        Any, Meta(description="The JSON body of a turn. For a protocol other than chat, keys to add to it.")
    ] = None
    reply: Annotated[
        _Text | None, Meta(description="Where an answer holds what the agent says, such as answer.text.")
    ] = None
    session: Annotated[_Text | None, Meta(description=_SESSION)] = None
    stream: Stream | None = None
    open: Opening | None = None
    start: Annotated[
        Annotated[tuple[Word, ...], Meta(min_length=1)] | _Text | None,
        Meta(description="The command that starts the agent, in this file's folder. No shell reads it."),
    ] = None
    env: Annotated[dict[str, Word], Meta(description="Variables to add to the command's environment.")] = {}
    ready: Annotated[
        _Text | None,
        Meta(description="A path that answers GET with 2xx once the agent is up (default: an open port)."),
    ] = None
    start_timeout: Annotated[
        float, Meta(gt=0, le=3600, description="The seconds that the agent may take to be up.")
    ] = 60
    process_per: Annotated[
        Literal["job", "trial"],
        Meta(description="`trial` gives every trial a new process, for an agent that remembers too much."),
    ] = "job"
    files: Annotated[
        tuple[_Text, ...],
        Meta(description="Globs of more files that the agent is made of, such as its prompts."),
    ] = ()
