"""The freight example: a brokerage's carrier desk."""
