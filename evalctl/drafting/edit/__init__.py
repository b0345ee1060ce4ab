"""Edits to a domain's files that leave everything else in them as its author wrote it."""

from evalctl.drafting.edit.draft import STARTER_POLICY, Draft
from evalctl.drafting.edit.escaping import Trusted, trusted
from evalctl.drafting.edit.rendering import YamlEntry

__all__ = ["STARTER_POLICY", "Draft", "Trusted", "YamlEntry", "trusted"]
