"""Reports as Markdown, for a pull-request comment or a job summary."""
