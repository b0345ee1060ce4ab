"""A trial's world as a server, for agents that call their tools over REST, MCP or a webhook.

`server` is all that the rest of evalctl uses. It imports `app`, and with it the web libraries, only once a
URL is asked for.
"""
