"""The verbs that read stored runs: `report`, `show`, `status` and `jobs`."""
