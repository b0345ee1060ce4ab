"""Tables and tools from an OpenAPI or Swagger file, with no model involved."""

from evalctl.drafting.openapi.step import Api, draft_api, read_api

__all__ = ["Api", "draft_api", "read_api"]
