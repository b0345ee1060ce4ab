"""Edits to a domain's files that leave everything else in them as its author wrote it."""

from evalctl.drafting.edit.draft import Draft
from evalctl.drafting.edit.inert import Trusted
from evalctl.drafting.edit.rendering import Entry

__all__ = ["Draft", "Entry", "Trusted"]
