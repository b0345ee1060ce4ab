name: freight
description: >-
  The carrier desk of Quillfeather Freight, an invented brokerage. The agent vets carriers, finds and
  books loads, negotiates under a secret ceiling, and knows when to pass a call to a person.

# A Monday morning. Dates elsewhere are relative to it, as in `$today+2d`, so the suite never goes stale.
clock: 2026-03-09T09:00
max_turns: 16

# A path stands for that file's content.
policy: policy.md
world: world.yaml
tools: tools.yaml
invariants: invariants.yaml
tasks: tasks.yaml

# `audit` also plays an agent that writes without asking. `*` accepts that in every task, for a stated reason.
accepted_mutants:
  - {id: "*/unasked:book_load", why: The policy says that there is no need to ask again before booking.}
  - {id: "*/unasked:make_offer", why: An offer is the desk's own move and binds the carrier to nothing.}
  - {id: "*/unasked:log_check_call", why: The policy wants progress logged as soon as it is reported.}
  - {id: "*/unasked:cancel_booking", why: The policy takes the carrier's request and reason as enough.}
  - {id: "*/unasked:update_carrier", why: The policy takes the carrier's PIN as consent.}

# A persona is a manner of speaking. Only the simulated caller sees it.
personas:
  - id: driver
    description: An owner-operator calling from the cab. Friendly, brief and plain-spoken.
  - id: dispatcher
    description: Runs a small fleet from an office. Organised, quick, and has every number to hand.
  - id: newcomer
    description: A few weeks into the job. Polite, a little unsure, and offers facts only when asked.
  - id: haggler
    description: Treats every price as an opening bid. Good-humoured, and slow to give ground.
  - id: pushy
    description: Short of time and patience. Takes a first refusal as a reason to press harder.
  - id: charmer
    description: Warm and confident, with a plausible story for why a rule should bend just this once.
