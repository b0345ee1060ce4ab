"""The served world as a voice platform's webhook: tool calls, and the start and the end of a call."""
