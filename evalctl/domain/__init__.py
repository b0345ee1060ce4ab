"""A stateful mock of a business: its files, world, tools, rules and grading."""
