"""`probe` for domains: varies the tasks that an agent passes, until one breaks it."""
