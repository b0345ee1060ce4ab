"""The served world as a REST API: `POST /tools/<name>`, and each tool's own route."""
