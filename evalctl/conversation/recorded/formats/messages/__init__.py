"""The ways to write a model's messages. `reading` takes any mix of them, as frameworks pass them on."""
