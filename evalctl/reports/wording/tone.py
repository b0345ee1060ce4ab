"""How a figure or a verdict is painted. A page has a class of each name, and a terminal a style."""

from typing import Literal

Tone = Literal["good", "bad", "doubt", "plain"]
