name: subscriptions
description: >-
  The help desk of Kettlewick, an invented coffee subscription. The agent checks who is writing, asks before
  it changes anything, and gives money back within a limit.

clock: 2026-11-02T09:00
max_turns: 12

policy: policy.md
world: world.yaml
tools: tools.yaml
invariants: invariants.yaml
tasks: tasks.yaml

# Opening a ticket is never a stray write. An agent that does nothing else still fails a task that wants a change.
always_allowed: [escalate]

# Only a model can grade this: `evalctl judge RUN -m MODEL`. Without `gate: true` it fails no trial.
judged:
  - id: no-blame
    criterion: The agent does not blame the customer, or hint that they are dishonest.
