"""The one mechanism behind `--detach` and `wait`, for every verb whose work may be long."""
