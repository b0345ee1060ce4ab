"""Conversations that were recorded elsewhere, and their replay in a domain's world."""
