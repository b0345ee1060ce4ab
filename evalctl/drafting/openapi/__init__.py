"""Tables and tools from an OpenAPI or Swagger file, with no model involved."""
