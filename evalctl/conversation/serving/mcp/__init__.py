"""The served world as an MCP server, and a bridge to it for clients that speak over stdio."""
