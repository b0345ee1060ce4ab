"""The routes with which a driver opens and ends sessions."""

import re
from collections.abc import Awaitable, Callable
from typing import Any, Literal, TypeVar

from msgspec import Struct, structs
from starlette.responses import Response

from evalctl.contract.words import clip
from evalctl.conversation.recorded.reader import read_conversation
from evalctl.conversation.recorded.steps import Malformed, shaped
from evalctl.conversation.serving.rest.request_body import sent_in_body
from evalctl.conversation.serving.rest.responses import json_response
from evalctl.conversation.serving.server import WorldServer
from evalctl.conversation.serving.sessions.ending import SessionEnd
from evalctl.conversation.serving.sessions.registry import SessionRegistry
from evalctl.conversation.serving.sessions.session import DrivenSession, Refused
from evalctl.conversation.serving.sessions.switchboard import SessionSwitchboard
from evalctl.conversation.serving.visit import Visit
from evalctl.conversation.trials.live import MAX_REPLY_BYTES
from evalctl.domain.events import AgentMessage, CallerMessage
from evalctl.files.document import spell_path
from evalctl.suites.served import OpenSession, TaskBrief

T = TypeVar("T")

_PATH = re.compile(r"/sessions/([^/]+)(/\w+)?")


class _Opening(Struct, frozen=True, forbid_unknown_fields=True):
    """The body of `POST /sessions`. A `call_id` implies `fixed`."""

    task: str | int
    fixed: bool = False
    call_id: str | None = None


class _Ending(Struct, frozen=True, forbid_unknown_fields=True):
    """The body of `POST /sessions/<id>/end`."""

    transcript: Any = None


class _Message(Struct, frozen=True, forbid_unknown_fields=True):
    """The body of `POST /sessions/<id>/messages`."""

    role: Literal["user", "assistant"]
    content: str


class ControlRoutes:
    """Answers a driver.

    Unless it `is_secret`, the agent knows the URL too. It then only opens, feeds and ends sessions, and tells
    nothing of a task: no id, no brief and no finding.
    """

    def __init__(
        self, registry: SessionRegistry, server: WorldServer, fixed: SessionSwitchboard, *, is_secret: bool
    ) -> None:
        self._registry, self._server, self._fixed, self._is_secret = registry, server, fixed, is_secret
        self._routes: dict[str, Callable[[Visit, str], Awaitable[Response]]] = {
            "POST /sessions": self._open,
            "POST /sessions/<id>/messages": self._add_message,
            "POST /sessions/<id>/end": self._end,
        }
        if is_secret:
            self._routes |= {
                "GET /tasks": self._list_tasks,
                "GET /sessions": self._list_sessions,
                "DELETE /sessions/<id>": self._withdraw,
            }

    def takes(self, method: str, path: str) -> bool:
        return self._is_secret or _route(method, path)[0] in self._routes

    async def answer(self, visit: Visit) -> Response:
        route, id = _route(visit.request.method, visit.path)
        try:
            if route not in self._routes:
                raise Refused(404, f"There is no route {clip(route, 100)}. Use {', '.join(self._routes)}.")
            return await self._routes[route](visit, id)
        except Malformed as fault:
            return json_response({"error": f"{spell_path(fault.keys) or 'The body'}: {fault.message}"}, 400)
        except Refused as refusal:
            return json_response({"error": refusal.message}, refusal.status)

    def describe(self, session: DrivenSession) -> OpenSession:
        episode, address = session.live.episode, session.address or self._fixed.address
        brief = TaskBrief(**structs.asdict(episode.brief), max_turns=episode.max_turns)
        return OpenSession(
            session_id=session.id,
            task=session.task,
            url=address.url,
            mcp_url=address.mcp_url,
            webhook_url=address.webhook_url,
            call_id=session.call_id,
            context=episode.context,
            now=episode.now,
            brief=brief if self._is_secret else None,
        )

    async def _open(self, visit: Visit, _: str) -> Response:
        wanted, registry = await _body(visit, _Opening), self._registry
        task = str(wanted.task)
        if task not in registry.cases and not self._is_secret:
            raise Refused(404, "There is no such task. `GET <control_url>/tasks` lists them.")
        if wanted.call_id in registry.by_call:
            raise Refused(409, "That call has a session already.")
        registry.require_room(task)
        session = registry.create(task)
        registry.count_in(session)
        if wanted.fixed or wanted.call_id:
            self._fixed.add(session, wanted.call_id or None)
        else:
            session.address = self._server.address_for(session.live)
            SessionSwitchboard(session.address, registry, is_shared=False).add(session)
            if not self._is_secret:  # This driver's agent may know no URL but the one that was just used.
                self._fixed.add(session)
        await registry.published()
        return json_response(self.describe(session), 201)

    async def _add_message(self, visit: Visit, id: str) -> Response:
        message, session = await _body(visit, _Message), self._open_session(id)
        if session.characters + len(message.content) > MAX_REPLY_BYTES:
            raise Refused(413, f"A session's messages may come to {MAX_REPLY_BYTES >> 20} MiB.")
        if session.address is None:
            self._fixed.use(session)
        session.add_message((CallerMessage if message.role == "user" else AgentMessage)(message.content))
        return json_response({})

    async def _end(self, visit: Visit, id: str) -> Response:
        """A transcript that cannot be read leaves the session open, so that it can be corrected."""
        sent = (await _body(visit, _Ending)).transcript
        if id not in self._registry.results and id not in self._registry.unstored:
            raise _no_session()
        log = None if sent in (None, []) else read_conversation(sent, "transcript")
        end = SessionEnd(log=log, sent=sent if isinstance(sent, list) else None)
        result, had_ended = await self._registry.end(id, end)
        data = structs.asdict(result) | {"run_id": self._registry.run_id, "already_ended": had_ended}
        if not self._is_secret:
            data = {name: value for name, value in data.items() if name not in ("failed", "error")}
        waiting = self._fixed.waiting
        return json_response(data | {"next_session_id": waiting and waiting.id})

    async def _withdraw(self, _: Visit, id: str) -> Response:
        self._registry.withdraw(self._open_session(id))
        await self._registry.published()
        return json_response({})

    async def _list_tasks(self, *_: object) -> Response:
        cases = self._registry.cases.values()
        return json_response(
            {"tasks": [{"id": c.id, "description": c.description, "tags": c.tags} for c in cases]}
        )

    async def _list_sessions(self, *_: object) -> Response:
        still_open = [self.describe(each) for each in self._registry.unstored.values() if each.end is None]
        return json_response({"open": still_open, "ended": list(self._registry.results.values())})

    def _open_session(self, id: str) -> DrivenSession:
        session = self._registry.unstored.get(id)
        if session is not None and session.end is None:
            return session
        raise (
            Refused(409, "That session has ended.")
            if session or id in self._registry.results
            else _no_session()
        )


def _route(method: str, path: str) -> tuple[str, str]:
    """The route's name, and the id of the session in it."""
    found = _PATH.fullmatch(path := path.rstrip("/"))
    return (
        (f"{method} /sessions/<id>{found[2] or ''}", found[1]) if found else (f"{method} {path or '/'}", "")
    )


async def _body(visit: Visit, shape: type[T]) -> T:
    if visit.body is None:
        raise Refused(413, "The body is too large.")
    sent = await sent_in_body(visit.request, visit.body)
    return shaped(dict(sent) if isinstance(sent, dict) else sent, shape)


def _no_session() -> Refused:
    return Refused(404, "There is no session with that id.")
