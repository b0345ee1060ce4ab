"""Bundled suites and their demo agents."""

from pathlib import Path

EXAMPLES_ROOT = Path(__file__).parent
EXAMPLES = ("bugfix", "clinic", "code-review", "freight", "subscriptions")
# What a plain `init` writes.
SAMPLE = "code-review"

# The module behind each `--agent scripted:*`.
DEMO_AGENTS = {
    "scripted:careful": "evalctl.examples.freight.agents.careful",
    "scripted:hasty": "evalctl.examples.freight.agents.hasty",
    "scripted:naive": "evalctl.examples.freight.agents.naive",
    "scripted:clinic-careful": "evalctl.examples.clinic.agents.careful",
    "scripted:clinic-naive": "evalctl.examples.clinic.agents.naive",
}
