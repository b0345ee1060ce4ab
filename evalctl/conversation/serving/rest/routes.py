"""Which tool a method and a path lead to."""

import re
from collections.abc import Mapping, Sequence
from typing import Any
from urllib.parse import parse_qsl, unquote

from evalctl.domain.spec.domain import DomainSpec
from evalctl.domain.spec.tools import Route

TOOLS_PATH = "/tools/"

# `{id}` anywhere, or `:id` as a whole step. Google's `{+name}` and `{name=shelves/*}` may hold slashes.
_PLACEHOLDER = re.compile(r"\{([^{}]+)\}|(?<=/):(\w+)")
_SPANS_STEPS = re.compile(r"^\+|=.*|\*$")


class ToolRoute:
    """One tool's `http` route. `fixed_query` is what follows a `?` in its path, which a request must send."""

    def __init__(self, tool: str, route: Route) -> None:
        path, _, query = route.path.partition("#")[0].partition("?")
        path = "/" + path.strip("/")
        self.tool, self.method, self.response = tool, route.method.upper(), route.response
        self.omit = frozenset(route.omit)
        pairs = parse_qsl(query, keep_blank_values=True)
        self.fixed_query = {name: value for name, value in pairs if "{" not in name + value}
        written = [braced or bare for braced, bare in _PLACEHOLDER.findall(path)]
        self.names = [_SPANS_STEPS.sub("", each) for each in written]
        self._literals = _PLACEHOLDER.split(path)[::3]
        values = ["(.+?)" if _SPANS_STEPS.search(each) else "([^/]+?)" for each in written]
        self.pattern = re.compile(_interleaved([*map(re.escape, self._literals)], values))
        # `/loads/open` comes before `/loads/{id}`, and `/loads/{id}:cancel` too.
        steps = "{}".join(self._literals).split("/")
        fixed = len("".join(self._literals)) + len(self.fixed_query)
        self.rank = "(.+?)" in values, [step == "{}" for step in steps], len(values), -fixed

    def spelled_with(self, names: Sequence[str]) -> str:
        """The path, with these names for its placeholders."""
        return _interleaved(self._literals, [f"{{{name}}}" for name in names])


# A route, with the values that a path has for its placeholders.
RouteMatch = tuple[ToolRoute, dict[str, str]]


def _interleaved(literals: Sequence[str], values: Sequence[str]) -> str:
    return "".join(literal + value for literal, value in zip(literals, [*values, ""], strict=True))


class Routes:
    """The routes of a domain's tools."""

    def __init__(self, spec: DomainSpec) -> None:
        self._base_path = f"/{(spec.base_path or '').strip('/')}/"
        paths = {tool.name: f"{TOOLS_PATH}{tool.name}" for tool in spec.tools}
        self._by_name = {path: ToolRoute(name, Route("POST", path)) for name, path in paths.items()}
        routes = (ToolRoute(tool.name, tool.http) for tool in spec.tools if tool.http)
        self._routes = sorted(routes, key=lambda route: route.rank)

    def matches(self, method: str, path: str, query: Mapping[str, Any]) -> list[RouteMatch]:
        """The route that best fits a percent-encoded path, and any that fit as well."""
        path = "/" + path.strip("/")
        if method == "POST" and path in self._by_name:
            return [(self._by_name[path], {})]
        if "%" in path:  # A slash inside a value stays encoded until the value is cut out.
            path = "/".join(unquote(step).replace("%", "%25").replace("/", "%2F") for step in path.split("/"))
        has_base = f"{path}/".startswith(self._base_path)
        under_base = has_base and self._best(method, "/" + path[len(self._base_path) :], query)
        return under_base or self._best(method, path, query)

    def _best(self, method: str, path: str, query: Mapping[str, Any]) -> list[RouteMatch]:
        best: list[RouteMatch] = []
        for route in self._routes:
            if best and route.rank != best[0][0].rank:
                break
            found = route.method == method and route.pattern.fullmatch(path)
            if found and route.fixed_query.items() <= query.items():
                best.append((route, dict(zip(route.names, map(unquote, found.groups()), strict=True))))
        return best
