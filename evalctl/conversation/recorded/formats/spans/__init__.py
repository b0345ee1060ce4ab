"""The exports of tracing systems, in which one conversation is spread over many spans."""
