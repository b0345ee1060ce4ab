"""Runs among the vendors' SDKs. For each line of [module, type, data], prints what the type makes of it."""

import json
import sys
from importlib import import_module

from pydantic import BaseModel, ValidationError


def unknown_keys(value):
    """The SDKs keep a key that they do not know, so a misspelt one would otherwise get through."""
    if isinstance(value, BaseModel):
        yield from value.model_extra or ()
        value = [getattr(value, name) for name in type(value).model_fields]
    for item in value if isinstance(value, list) else ():
        yield from unknown_keys(item)


for line in sys.stdin:
    module, name, data = json.loads(line)
    try:
        model = getattr(import_module(module), name).model_validate(data)
        written = model.model_dump(mode="json", by_alias=True, warnings=False)
        print(json.dumps({"faults": list(unknown_keys(model)), "written": written}), flush=True)
    except ValidationError as error:
        print(json.dumps({"faults": [str(error)]}), flush=True)
