"""A schema as one plain shape, with its references followed and its allOf, oneOf and anyOf merged."""

from typing import Any

from msgspec import UNSET, Struct, structs

from evalctl.domain.tools.constraints import CONSTRAINTS
from evalctl.domain.world.patterns import compile_pattern
from evalctl.domain.world.values import equal
from evalctl.drafting.openapi.constraints import constraints_of, loosest, tightest
from evalctl.drafting.openapi.spec import UNRESOLVED, Map, OpenApiSpec, as_list, as_map

SCALARS = ("string", "number", "integer", "boolean")

_TYPES = {bool: "boolean", int: "integer", float: "number", str: "string", dict: "object", list: "array"}
_MOST_NESTED = 40


class ApiShape(Struct, frozen=True, kw_only=True):
    """A schema of the spec, merged into one flat description.

    `fields` and `items` are still schemas, since a shape may hold itself. `origin` is the same for every use
    of one named schema. `doubt` says what the merging lost. `constraints` have the keys of a param. One of
    the `alternatives` is a set of fields that must all be there. An object that `is_open` takes other fields,
    whose schema is `other_values`. `types` has all that a value may be, where `type` is only one of them.
    """

    type: str | None = None
    description: str = ""
    fields: Map = {}
    required: frozenset[str] = frozenset()
    items: Any = None
    enum: tuple[Any, ...] = ()
    default: Any = UNSET
    examples: tuple[Any, ...] = ()
    nullable: bool = False
    read_only: bool = False
    write_only: bool = False
    is_file: bool = False
    origin: int | None = None
    doubt: str = ""
    constraints: Map = {}
    alternatives: tuple[frozenset[str], ...] = ()
    is_open: bool = False
    other_values: Any = None
    types: frozenset[str] = frozenset()

    @property
    def least_fields(self) -> frozenset[str]:
        """Enough fields for a valid object: the required ones, and those of the first alternative."""
        return self.required.union(*self.alternatives[:1])

    @property
    def enforced(self) -> Map:
        """The constraints that suit its type, less a pattern that cannot be read."""
        kept = {
            key: item
            for key, item in self.constraints.items()
            if (self.type or "string") in CONSTRAINTS[key][1]
        }
        if "pattern" in kept and isinstance(compile_pattern(kept["pattern"]), str):
            del kept["pattern"]
        return kept


def are_alike(first: ApiShape, second: ApiShape) -> bool:
    """Whether two objects are one kind of thing: one named schema, or nearly the same fields."""
    if first.origin is not None and first.origin == second.origin:
        return True
    shared = len(first.fields.keys() & second.fields.keys())
    return shared >= 4 and shared >= 0.8 * max(len(first.fields), len(second.fields))


class ApiShapes:
    """The shapes of a spec's schemas, each worked out once."""

    def __init__(self, spec: OpenApiSpec) -> None:
        self.spec = spec
        # A schema is kept beside its shape, so that its id is never reused.
        self._known: dict[int, tuple[Map, ApiShape]] = {}
        self._joined = _JoinedSchemas()
        self._depth = 0

    def of(self, schema: Any) -> ApiShape:
        if not isinstance(schema, dict):
            return ApiShape()
        if id(schema) not in self._known:
            if self._depth > _MOST_NESTED:
                return ApiShape(doubt="Its schema is composed too deeply to be read.")
            self._known[id(schema)] = schema, _unmerged(schema)  # What a schema that is made of itself finds.
            self._depth += 1
            self._known[id(schema)] = schema, self._build(schema)
            self._depth -= 1
        return self._known[id(schema)][1]

    def field(self, shape: ApiShape, name: str) -> ApiShape:
        return self.of(shape.fields.get(name))

    def element(self, shape: ApiShape) -> ApiShape:
        """The shape of a list's items. Any other shape stands for itself."""
        return self.of(shape.items) if shape.type == "array" else shape

    def writable_fields(self, shape: ApiShape) -> dict[str, ApiShape]:
        fields = {name: self.field(shape, name) for name in shape.fields}
        return {name: field for name, field in fields.items() if not field.read_only}

    def _build(self, schema: Map) -> ApiShape:
        parts = [self.of(part) for part in as_list(schema.get("allOf"))]
        if isinstance(schema.get("$ref"), str):
            target = self.spec.target(schema)
            parts.append(structs.replace(named := self.of(target), origin=named.origin or id(target)))
        if variants := as_list(schema.get("oneOf")) + as_list(schema.get("anyOf")):
            parts.append(_merge_any_of([self.of(variant) for variant in variants], self._joined))
        shape = own = _unmerged(schema)
        for part in parts:
            shape = _merge_all_of(shape, part, self._joined)
        is_alias = len(parts) == 1 and not own.fields
        return structs.replace(shape, origin=parts[0].origin if is_alias else None)


def _unmerged(schema: Map) -> ApiShape:
    written = as_list(schema.get("type")) or [schema.get("type")]
    types = [each for each in written if each in _TYPES.values()]
    enum = as_list(schema.get("enum")) or ([schema["const"]] if "const" in schema else [])
    values = tuple(value for value in enum if value is not None)
    examples = ([schema["example"]] if "example" in schema else []) + as_list(schema.get("examples"))
    return ApiShape(
        type=_widest(types) or _implied_type(schema, values),
        description=text if isinstance(text := schema.get("description"), str) else "",
        fields=as_map(schema.get("properties")),
        required=frozenset(name for name in as_list(schema.get("required")) if isinstance(name, str)),
        items=schema.get("items"),
        enum=values,
        default=UNSET if schema.get("default") is None else schema["default"],
        examples=tuple(examples),
        nullable="null" in written or True in map(schema.get, ("nullable", "x-nullable")),
        read_only=schema.get("readOnly") is True,
        write_only=schema.get("writeOnly") is True,
        is_file=schema.get("type") == "file" or schema.get("format") == "binary",
        doubt=str(schema.get(UNRESOLVED, "")) or _mixed(types),
        constraints=constraints_of(schema),
        is_open=bool(schema.get("additionalProperties") or schema.get("patternProperties")),
        other_values=schema.get("additionalProperties"),
        types=frozenset(types),
    )


def _implied_type(schema: Map, enum: tuple[Any, ...]) -> str | None:
    if as_map(schema.get("properties")) or schema.get("additionalProperties"):
        return "object"
    return "array" if "items" in schema else next((_TYPES[type(value)] for value in enum), None)


def _widest(types: list[str]) -> str | None:
    """A string param takes numbers too."""
    if set(types) <= {"string", "number", "integer"}:
        return next((each for each in ("string", "number", "integer") if each in types), None)
    return types[0]


def _mixed(types: list[str]) -> str:
    kinds = list(dict.fromkeys(types))
    if len(kinds) < 2 or set(kinds) <= {"string", "number", "integer"}:
        return ""
    return f"The API takes any of {', '.join(kinds)}, and the draft only the first."


class _JoinedSchemas:
    """The allOf and anyOf that merging makes of a field's schemas.

    Each is flat, and is made once for the same parts, so that references that multiply cost no more shapes.
    """

    def __init__(self) -> None:
        self._made: dict[tuple[str | int, ...], Map] = {}

    def of(self, keyword: str, schemas: list[Any]) -> Any:
        parts: list[Any] = []
        for schema in schemas:
            parts += as_list(schema[keyword]) if as_map(schema).keys() == {keyword} else [schema]
        distinct = {id(part): part for part in parts}
        if len(distinct) == 1:
            return parts[0]
        return self._made.setdefault((keyword, *distinct), {keyword: list(distinct.values())})


def _merge_all_of(first: ApiShape, second: ApiShape, joined: _JoinedSchemas) -> ApiShape:
    """The fields of both, and the values that both allow. In anything else the first counts."""
    merged = {name: value or getattr(second, name) for name, value in structs.asdict(first).items()}
    merged["default"] = second.default if first.default is UNSET else first.default
    merged["required"] = first.required | second.required
    merged["fields"] = first.fields | second.fields
    for name in first.fields.keys() & second.fields.keys():
        merged["fields"][name] = joined.of("allOf", [first.fields[name], second.fields[name]])
    merged["constraints"] = tightest(first.constraints, second.constraints)
    if {first.type, second.type} == {"number", "integer"}:
        merged["type"] = "integer"
    if first.items and second.items:
        merged["items"] = joined.of("allOf", [first.items, second.items])
    if first.enum and second.enum:
        shared = tuple(value for value in first.enum if any(equal(value, each) for each in second.enum))
        merged["enum"] = shared or first.enum
        if not shared:
            merged["doubt"] = "Its allOf has enums with no value in common, and the draft takes the first."
    return ApiShape(**merged)


def _merge_any_of(variants: list[ApiShape], joined: _JoinedSchemas) -> ApiShape:
    """A shape that takes any variant of one type: every field, and required only if all require it."""
    nullable = any(variant.nullable for variant in variants)
    variants = [variant for variant in variants if variant.type or not variant.nullable] or variants
    if len(variants) == 1:
        return structs.replace(variants[0], nullable=nullable)
    types = [variant.type for variant in variants if variant.type]
    kind = _widest(types)
    fields: dict[str, list[Any]] = {}
    for variant in variants:
        for name, schema in variant.fields.items():
            fields.setdefault(name, []).append(schema)
    items = [variant.items for variant in variants if variant.items]
    values = {repr(value): value for variant in variants for value in variant.enum}
    return ApiShape(
        type=kind,
        description=next((each.description for each in variants if not each.fields), ""),
        fields={name: joined.of("anyOf", each) for name, each in fields.items()},
        required=frozenset.intersection(*(variant.required for variant in variants)),
        items={"anyOf": items} if items else None,
        enum=tuple(values.values()) if all(variant.enum for variant in variants) else (),
        examples=tuple(example for variant in variants for example in variant.examples[:1])[:3],
        nullable=nullable,
        read_only=all(variant.read_only for variant in variants),
        types=frozenset(types).union(*(variant.types for variant in variants)),
        doubt=_mixed(types) or next((variant.doubt for variant in variants if variant.doubt), ""),
        constraints=loosest([variant.constraints for variant in variants]),
        alternatives=tuple(dict.fromkeys(variant.required for variant in variants)),
        is_open=any(variant.is_open for variant in variants),
    )
