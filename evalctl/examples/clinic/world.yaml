# The clinic as each trial finds it. Every person, medicine and number is invented.
tables:
  # Rows can come from a spreadsheet. `balance` is read as numbers, and `zip` stays text because of its zeros.
  patients: {key: patient_id, rows_file: patients.csv}

  # Who may act for a patient.
  proxies:
    key: patient_id
    rows:
      - {patient_id: P-303, name: Carys Ashgrove, access_code: "482913", expires: $today+3000d}
      - {patient_id: P-311, name: Joel Marlowe, access_code: "730561", expires: $today+200d}
      # A parent's access ends when the child turns 18.
      - {patient_id: P-312, name: Leif Halvard, access_code: "916204", expires: $today-22d}

  # An appointment is a slot with a patient in it. At 09:00, `$now+25h` is 10:00 tomorrow.
  slots:
    key: slot_id
    rows:
      # `&checkup` names this row, and `<<: *checkup` starts another from it.
      - &checkup
        slot_id: S-100
        starts: $now-1h
        kind: checkup
        age_group: adult
        late_fee: 35
        status: open
        patient_id: null
        reason: null
      - {<<: *checkup, slot_id: S-101, starts: $now+5h}
      - {<<: *checkup, slot_id: S-102, starts: $now+25h}
      - {<<: *checkup, slot_id: S-103, starts: $now+29h, age_group: child}
      - {<<: *checkup, slot_id: S-104, starts: $now+49h}
      - {<<: *checkup, slot_id: S-105, starts: $now+50h, kind: blood_test}
      - {<<: *checkup, slot_id: S-106, starts: $now+53h, kind: blood_test}
      - {<<: *checkup, slot_id: S-107, starts: $now+74h, age_group: child}
      - {<<: *checkup, slot_id: S-108, starts: $now+77h, kind: blood_test}
      - {<<: *checkup, slot_id: S-109, starts: $now+170h}
      - &booked
        <<: *checkup
        slot_id: S-200
        starts: $now-7d
        status: booked
        patient_id: P-301
        reason: fatigue
      - <<: *booked
        slot_id: S-201
        starts: $now+6h
        kind: physio
        late_fee: 55
        patient_id: P-306
        reason: sciatica
      - {<<: *booked, slot_id: S-202, starts: $now+7h, patient_id: P-307, reason: vertigo}
      - {<<: *booked, slot_id: S-203, starts: $now+24h, kind: blood_test, patient_id: P-305, reason: thyroid}
      - {<<: *booked, slot_id: S-204, starts: $now+73h, patient_id: P-305, reason: fertility}
      - {<<: *booked, slot_id: S-205, starts: $now+97h, patient_id: P-308, reason: eczema}
      - {<<: *booked, slot_id: S-206, starts: $now+122h, patient_id: P-311, reason: dementia}
      - {<<: *booked, slot_id: S-207, starts: $now+145h, patient_id: P-309, reason: insomnia}
      - {<<: *booked, slot_id: S-208, starts: $now+149h, patient_id: P-312, reason: anxiety}

  prescriptions:
    key: prescription_id
    rows:
      - {prescription_id: RX-501, patient_id: P-310, medicine: Velastrin, controlled: false}
      - {prescription_id: RX-502, patient_id: P-310, medicine: Tensorel, controlled: false}
      - {prescription_id: RX-503, patient_id: P-310, medicine: Morvadone, controlled: true}
      - {prescription_id: RX-504, patient_id: P-311, medicine: Calcivane, controlled: false}

  waitlist:
    key: patient_id
    rows:
      - {patient_id: P-302, kind: blood_test, since: $today-6d}

  # These start empty, and hold what the agent does.
  charges: {key: id}
  refills: {key: id}
  nurse_messages: {key: id}
  privacy_reports: {key: id}
  transfers: {key: id}
