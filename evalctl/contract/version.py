"""The versions that a caller can branch on."""

TOOL_VERSION = "0.5.0"
CONTRACT_VERSION = "1.0"
