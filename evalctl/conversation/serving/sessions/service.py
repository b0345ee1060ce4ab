"""A domain, as `serve` uses it."""

import asyncio
from collections.abc import Sequence

from evalctl.contract.codes import Code
from evalctl.contract.errors import Notice
from evalctl.conversation.judging.criteria import unjudged_notices
from evalctl.conversation.prepare import require_runnable
from evalctl.conversation.serving.listening import parse_listening
from evalctl.conversation.serving.mcp.installation import error_if_no_sdk
from evalctl.conversation.serving.rest.routes import Routes
from evalctl.conversation.serving.server import WorldServer
from evalctl.conversation.serving.sessions.control import ControlRoutes
from evalctl.conversation.serving.sessions.registry import SessionRegistry
from evalctl.conversation.serving.sessions.switchboard import SessionSwitchboard
from evalctl.conversation.suite import DomainTrials
from evalctl.domain.load import Domain
from evalctl.runs.execution.growing import GrowingRun
from evalctl.suites.served import ServedUrls, ServeRequest

_SHARED_PATHS = ("/sessions", "/sessions/id/end", "/sessions/id/messages")


class DomainSessions(DomainTrials):
    """A domain whose worlds are served to sessions. Making one loads its code and binds the address."""

    def __init__(self, domain: Domain, request: ServeRequest) -> None:
        self._domain, self._request = domain, request
        self.notices: Sequence[Notice] = unjudged_notices(domain)
        if (error := error_if_no_sdk()) is not None:
            self.notices = [*self.notices, Notice(Code.MCP_NOT_SERVED, f"{error.message} {error.hint}")]
        listening = parse_listening(request.address, request.public_url, "--port")
        require_runnable(domain, [domain.task(case.id) for case in request.cases], scripted=False)
        self.load()
        self._server = WorldServer(domain.compiled, listening)
        self._fixed = self._server.fixed_address()
        self._registry: SessionRegistry | None = None

    def start(self, run: GrowingRun) -> ServedUrls:
        request, server, address = self._request, self._server, self._fixed
        registry = self._registry = SessionRegistry(self._domain, request.cases, run, request.max_sessions)
        fixed = SessionSwitchboard(address, registry, is_shared=True, task=request.task)
        control, routes = server.new_address(), ControlRoutes(registry, server, fixed, is_secret=True)
        server.extra_routes[control] = routes
        if server.listening.is_private and not self._has_route_for_sessions():
            server.extra_routes[address] = ControlRoutes(registry, server, fixed, is_secret=False)
        return ServedUrls(
            url=address.url,
            mcp_url=address.mcp_url,
            webhook_url=address.webhook_url,
            control_url=control.url,
            session=None if fixed.waiting is None else routes.describe(fixed.waiting),
        )

    def stop(self) -> None:
        asyncio.run(self._server.close())
        if self._registry is not None:
            self._registry.end_all()

    def _has_route_for_sessions(self) -> bool:
        routes = Routes(self._domain.spec)
        return any(routes.matches("POST", path, {}) for path in _SHARED_PATHS)
