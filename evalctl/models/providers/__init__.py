"""The APIs through which models are reached. Each is a `Chat`, or a wire format of one."""
