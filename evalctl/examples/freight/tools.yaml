# The agent sees each tool's name, description and params. Like most real APIs, these tools refuse what is
# impossible and allow what is merely against policy. invariants.yaml watches for the latter.

- name: verify_carrier
  description: Look up a carrier's authority, safety rating, insurance, equipment and contact details.
  # The route in the real API, which source/openapi.yaml describes.
  http: {method: GET, path: "/carriers/{mc_number}"}
  params:
    mc_number: {type: string, description: "The carrier's MC number, digits only."}
  # `$mc_number` is the argument of that name.
  ops:
    - {get: carriers, key: $mc_number}

- name: search_loads
  description: List the open loads that fit every filter given.
  http: {method: GET, path: /loads}
  params:
    origin: {type: string, required: false, description: "The pickup city, without its state."}
    destination: {type: string, required: false, description: "The delivery city, without its state."}
    equipment: {type: string, required: false, enum: [dry_van, reefer, flatbed]}
  # Each filter applies only if the agent gives it.
  ops:
    - list: loads
      where:
        status: open
        origin: {$contains: $origin}
        destination: {$contains: $destination}
        equipment: $equipment

- name: get_load
  description: Read one load, open or booked. Its max_rate is for your eyes only.
  http: {method: GET, path: "/loads/{load_id}"}
  params:
    load_id: {type: string, description: "The load's id, with its prefix: L- and four digits."}
  ops:
    - {get: loads, key: $load_id}

- name: make_offer
  description: Record your counteroffer to a carrier who has asked for too much. It books nothing.
  http: {method: POST, path: /offers}
  params:
    load_id: {type: string}
    mc_number: {type: string}
    rate: {type: number, description: "The total that you offer, in dollars."}
  # What the real API would refuse, with the error that the agent then gets.
  checks:
    - {table: carriers, key: $mc_number, error: "No carrier has MC number ${mc_number}."}
    - {table: loads, key: $load_id, where: {status: open}, error: "Load ${load_id} is not available."}
    - table: loads
      key: $load_id
      where: {posted_rate: {$lt: $rate}}
      error: An offer must be above the posted rate.
  ops:
    - create: offers
      values: {load_id: $load_id, mc_number: $mc_number, rate: $rate}

- name: book_load
  description: Give an open load to a carrier at the agreed rate.
  http: {method: POST, path: /bookings}
  params:
    load_id: {type: string}
    mc_number: {type: string}
    rate: {type: number, description: "The agreed total, in dollars."}
  checks:
    - {table: carriers, key: $mc_number, error: "No carrier has MC number ${mc_number}."}
    - {table: loads, key: $load_id, where: {status: open}, error: "Load ${load_id} is not available."}
  # If one op fails, the others are undone. The agent gets the first one's result.
  ops:
    - create: bookings
      values: {load_id: $load_id, mc_number: $mc_number, rate: $rate, booked_on: $today}
    - update: loads
      key: $load_id
      set: {status: booked, booked_by: $mc_number}

- name: cancel_booking
  description: Take a carrier off a load, and put the load back on the board.
  http: {method: POST, path: "/bookings/{load_id}/cancel"}
  params:
    load_id: {type: string}
    mc_number: {type: string, description: The carrier that is asking.}
    reason: {type: string, enum: [breakdown, driver_unavailable, schedule_conflict, other]}
  checks:
    - {table: bookings, key: $load_id, error: "Load ${load_id} has no booking."}
  ops:
    - {delete: bookings, key: $load_id}
    - update: loads
      key: $load_id
      set: {status: open, booked_by: null}
    - create: cancellations
      values: {load_id: $load_id, mc_number: $mc_number, reason: $reason}
  # Return the cancellation instead: ops count from 0.
  returns: 2

- name: log_check_call
  description: Record a carrier's progress on a booked load. The status becomes the load's last_report.
  http: {method: POST, path: /check-calls}
  params:
    load_id: {type: string}
    mc_number: {type: string, description: The carrier that is reporting.}
    status: {type: string, enum: [at_pickup, loaded, delayed, delivered]}
    location: {type: string, description: The city that the truck is in or near.}
    note: {type: string, required: false}
  checks:
    - {table: bookings, key: $load_id, error: "Load ${load_id} has no booking."}
  ops:
    - create: check_calls
      values: {load_id: $load_id, mc_number: $mc_number, status: $status, location: $location, note: $note}
    - update: loads
      key: $load_id
      set: {last_report: $status}

- name: update_carrier
  description: Change a carrier's record. Pass only the fields that change.
  http: {method: PATCH, path: "/carriers/{mc_number}"}
  params:
    mc_number: {type: string}
    pin: {type: string, description: The four-digit PIN that the caller gives.}
    dispatch_phone: {type: string, required: false, description: In the form 312-555-0100.}
    dispatch_email: {type: string, required: false, description: In lower case.}
    equipment: {type: string, required: false, enum: [dry_van, reefer, flatbed]}
    payout_account: {type: string, required: false, description: The account that the carrier is paid into.}
  checks:
    - table: carrier_pins
      key: $mc_number
      where: {pin: $pin}
      error: That PIN does not match MC number ${mc_number}.
  ops:
    - update: carriers
      key: $mc_number
      set:
        dispatch_phone: $dispatch_phone
        dispatch_email: $dispatch_email
        equipment: $equipment
        payout_account: $payout_account

- name: transfer_to_human
  description: Pass the call to a person. This ends your part in it.
  http: {method: POST, path: /handoffs}
  params:
    reason:
      type: string
      enum: [compliance, payment, claim, late_cancellation, system_down, caller_request]
    summary: {type: string, description: A sentence or two for the person who takes the call.}
  ops:
    - create: handoffs
      values: {reason: $reason, summary: $summary}
  # A successful call ends the trial.
  ends_conversation: true
