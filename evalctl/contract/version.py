"""The versions that a caller can branch on."""

TOOL_VERSION = "0.6.0"
CONTRACT_VERSION = "1.0"
