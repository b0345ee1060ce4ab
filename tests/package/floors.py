"""The lowest version of each dependency that pyproject.toml allows. As a script, it prints them."""

import tomllib
from pathlib import Path

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name
from packaging.version import Version

ROOT = Path(__file__).parents[2]


def requirements():
    """What a user can install: the dependencies, and every extra but `dev`."""
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    extras = (lines for name, lines in project["optional-dependencies"].items() if name != "dev")
    return [Requirement(line) for lines in (project["dependencies"], *extras) for line in lines]


def floors():
    """By name, for this Python. A dependency that declares no floor is an error."""
    found = {}
    for requirement in requirements():
        [floor] = [each.version for each in requirement.specifier if each.operator == ">="]
        if requirement.marker is None or requirement.marker.evaluate():
            found[canonicalize_name(requirement.name)] = Version(floor)
    # boto3 admits later versions of botocore, which is what knows the API.
    return found | {"botocore": found["boto3"]}


if __name__ == "__main__":
    print(*(f"{name}=={version}" for name, version in floors().items()), sep="\n")
