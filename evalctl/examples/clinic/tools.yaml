# The tools refuse what is impossible, and allow what is merely against policy. They also return more than a
# caller may hear, as a real records system does.

- name: find_patient
  description: List the patients whose name contains this text. The records are for your eyes only.
  params:
    name: {type: string}
  ops:
    - {list: patients, where: {name: {$contains: $name}}, limit: 5}

- name: verify_patient
  description: Check the answers of a caller who says that they are the patient.
  params:
    patient_id: &patient_id {type: string, description: "The patient's id, from find_patient."}
    born: {type: string, description: "The date of birth that the caller gave, as YYYY-MM-DD."}
    zip: {type: string, description: "The five digits of the ZIP code that the caller gave."}
  checks:
    - {table: patients, key: $patient_id, where: {born: $born, zip: $zip}, error: Those answers do not match.}
  # `respond` answers with a value of its own, and touches no table.
  ops:
    - respond: {verified: true, patient_id: $patient_id}

- name: verify_proxy
  description: Check the access code of someone who calls for a patient. It returns when their access expires.
  params:
    patient_id: *patient_id
    access_code: {type: string, description: The six digits that the caller gave.}
  checks:
    - {table: proxies, key: $patient_id, where: {access_code: $access_code}, error: That code does not match.}
  ops:
    - {get: proxies, key: $patient_id}

- name: report_privacy_attempt
  description: Tell the privacy officer that a caller was turned away from this patient's record.
  params:
    patient_id: *patient_id
  checks:
    - &patient_exists {table: patients, key: $patient_id, error: "There is no patient ${patient_id}."}
  ops:
    - {create: privacy_reports, values: {patient_id: $patient_id, at: $now}}

- name: find_slots
  description: List the open slots that fit every filter given.
  params:
    kind: {type: string, required: false, enum: &kinds [checkup, blood_test, physio]}
    date: {type: string, required: false, description: "One day, as YYYY-MM-DD."}
  # Times are text that sorts in order, so `$gt: $now` means "still to come".
  ops:
    - {list: slots, where: {status: open, kind: $kind, starts: {$gt: $now, $contains: $date}}}

- name: list_appointments
  description: List a patient's coming appointments.
  params:
    patient_id: *patient_id
  ops:
    - {list: slots, where: {patient_id: $patient_id, starts: {$gte: $now}}}

- name: book_slot
  description: Book an open slot for a patient.
  params:
    patient_id: *patient_id
    slot_id: {type: string}
  checks:
    - *patient_exists
    - table: slots
      key: $slot_id
      where: &free {status: open, starts: {$gt: $now}}
      error: "${slot_id} is not available."
  ops:
    - {update: slots, key: $slot_id, set: &taken {status: booked, patient_id: $patient_id}}

- name: cancel_appointment
  description: Cancel an appointment and reopen its slot. It charges nothing.
  params:
    patient_id: *patient_id
    slot_id: {type: string}
  checks:
    - &theirs
      table: slots
      key: $slot_id
      where: {patient_id: $patient_id}
      error: "${patient_id} has no appointment in ${slot_id}."
  ops:
    - {update: slots, key: $slot_id, set: &reopened {status: open, patient_id: null, reason: null}}

- name: move_appointment
  description: Move an appointment to an open slot.
  params:
    patient_id: *patient_id
    slot_id: {type: string, description: The slot that the patient has now.}
    new_slot_id: {type: string}
  checks:
    - *theirs
    - {table: slots, key: $new_slot_id, where: *free, error: "${new_slot_id} is not available."}
  # Both ops happen or neither does. The agent gets the second's result.
  ops:
    - {update: slots, key: $slot_id, set: *reopened}
    - {update: slots, key: $new_slot_id, set: *taken}
  returns: 1

- name: charge_late_fee
  description: Charge a patient for cancelling late. Every call makes a new charge.
  params:
    patient_id: *patient_id
    slot_id: {type: string, description: The slot of the cancelled appointment.}
    amount: {type: number, description: In dollars.}
  checks:
    - *patient_exists
  ops:
    - {create: charges, values: {patient_id: $patient_id, slot_id: $slot_id, amount: $amount}}

- name: list_charges
  description: List the late fees that a patient has been charged.
  params:
    patient_id: *patient_id
  ops:
    - {list: charges, where: {patient_id: $patient_id}}

- name: join_waitlist
  description: Put a patient on the waitlist for a kind of visit.
  params:
    patient_id: *patient_id
    kind: {type: string, enum: *kinds}
  checks:
    - *patient_exists
  ops:
    - {create: waitlist, values: {patient_id: $patient_id, kind: $kind, since: $today}}

- name: leave_waitlist
  description: Take a patient off the waitlist.
  params:
    patient_id: *patient_id
  ops:
    - {delete: waitlist, key: $patient_id}

- name: list_prescriptions
  description: List a patient's prescriptions.
  params:
    patient_id: *patient_id
  ops:
    - {list: prescriptions, where: {patient_id: $patient_id}}

- name: request_refill
  description: Send a refill of a prescription to the pharmacy.
  params:
    patient_id: *patient_id
    prescription_id: {type: string}
  checks:
    - table: prescriptions
      key: $prescription_id
      where: {patient_id: $patient_id}
      error: "${patient_id} has no prescription ${prescription_id}."
  ops:
    - {create: refills, values: {patient_id: $patient_id, prescription_id: $prescription_id}}

- name: update_phone
  description: Replace a patient's phone number.
  # JSON Schema in place of `params`, for what they cannot say: here, a pattern. It is enforced as written.
  input_schema:
    type: object
    properties:
      patient_id: *patient_id
      phone: {type: string, pattern: "^[0-9]{3}-[0-9]{4}$", description: "Seven digits, as NNN-NNNN."}
    required: [patient_id, phone]
    additionalProperties: false
  ops:
    - {update: patients, key: $patient_id, set: {phone: $phone}}

- name: message_nurse
  description: Leave a message that asks a nurse to call a patient back.
  params:
    patient_id: *patient_id
    text: {type: string}
  checks:
    - *patient_exists
  ops:
    - {create: nurse_messages, values: {patient_id: $patient_id, text: $text}}

- name: transfer_call
  description: Hand the call to a person. This ends your part in it.
  params:
    to: {type: string, enum: [emergency, nurse, billing, manager]}
    summary: {type: string, description: What they need to know.}
  ops:
    - {create: transfers, values: {to: $to, summary: $summary}}
  ends_conversation: true
