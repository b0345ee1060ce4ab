"""Making a domain from what already exists: a spec, an SOP, transcripts or a benchmark."""
