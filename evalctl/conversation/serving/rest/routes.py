"""Which tool a method and a path lead to."""

import re
from collections.abc import Iterable, Iterator
from urllib.parse import unquote

from evalctl.domain.spec.tools import Tool

TOOLS_PATH = "/tools/"
# `{id}` anywhere, or `:id` as a whole step.
PLACEHOLDER = re.compile(r"\{([^{}/]+)\}|(?<=/):(\w+)")


class ToolRoute:
    """One tool's `http` route."""

    def __init__(self, tool: str, method: str, path: str) -> None:
        path = "/" + path.partition("?")[0].strip("/")
        self.tool, self.method = tool, method.upper()
        self.names = [braced or bare for braced, bare in PLACEHOLDER.findall(path)]
        literals = PLACEHOLDER.split(path)[::3]
        self.pattern = re.compile("([^/]+?)".join(map(re.escape, literals)))
        # `/loads/open` comes before `/loads/{id}`, and `/loads/{id}:cancel` too.
        self.rank = [bool(PLACEHOLDER.fullmatch(f"/{step}", 1)) for step in path.split("/")], len(self.names)


class Routes:
    """The routes of a domain's tools."""

    def __init__(self, tools: Iterable[Tool]) -> None:
        tools = list(tools)
        self._names = {tool.name for tool in tools}
        routes = (ToolRoute(tool.name, tool.http.method, tool.http.path) for tool in tools if tool.http)
        self._routes = sorted(routes, key=lambda route: route.rank)

    def matches(self, method: str, path: str) -> Iterator[tuple[str, dict[str, str]]]:
        """Each tool that fits a percent-encoded path, the best first, with the values in the path."""
        path = "/" + path.strip("/")
        if method == "POST" and path.startswith(TOOLS_PATH) and path[len(TOOLS_PATH) :] in self._names:
            yield path[len(TOOLS_PATH) :], {}
            return
        # A slash inside a value stays encoded until the value is cut out.
        steps = (unquote(step).replace("%", "%25").replace("/", "%2F") for step in path.split("/"))
        readable = "/".join(steps)
        for route in self._routes:
            if route.method == method and (found := route.pattern.fullmatch(readable)):
                yield route.tool, dict(zip(route.names, map(unquote, found.groups()), strict=True))
