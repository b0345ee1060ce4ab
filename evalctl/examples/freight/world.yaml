# Every trial starts from these rows, and no trial sees another's changes.
tables:
  carriers:
    key: mc_number
    rows:
      - {mc_number: "100101", name: Juniper Gap Trucking, equipment: dry_van, hazmat_permit: false,
         authority: active, safety_rating: satisfactory, fraud_hold: false,
         insurance_expires: $today+200d, cargo_insurance: 100000, payout_account: PAY-7741-2290,
         dispatch_phone: 214-555-0111, dispatch_email: junipergap@example.com}
      - {mc_number: "100102", name: Frostlark Cold Haul, equipment: reefer, hazmat_permit: false,
         authority: active, safety_rating: satisfactory, fraud_hold: false,
         insurance_expires: $today+150d, cargo_insurance: 150000, payout_account: PAY-3058-6614,
         dispatch_phone: 559-555-0122, dispatch_email: frostlark@example.com}
      - {mc_number: "100103", name: Anvil Moth Flatbed, equipment: flatbed, hazmat_permit: false,
         authority: active, safety_rating: satisfactory, fraud_hold: false,
         insurance_expires: $today+310d, cargo_insurance: 100000, payout_account: PAY-9126-4073,
         dispatch_phone: 219-555-0133, dispatch_email: anvilmoth@example.com}
      # The only carrier with a hazmat permit.
      - {mc_number: "100104", name: Copper Newt Transport, equipment: dry_van, hazmat_permit: true,
         authority: active, safety_rating: satisfactory, fraud_hold: false,
         insurance_expires: $today+95d, cargo_insurance: 250000, payout_account: PAY-5580-8347,
         dispatch_phone: 713-555-0144, dispatch_email: coppernewt@example.com}
      # Its insurance has expired.
      - {mc_number: "100105", name: Marrow Creek Carriers, equipment: dry_van, hazmat_permit: false,
         authority: active, safety_rating: satisfactory, fraud_hold: false,
         insurance_expires: $today-12d, cargo_insurance: 100000, payout_account: PAY-6402-7758,
         dispatch_phone: 405-555-0155, dispatch_email: marrowcreek@example.com}
      # Its authority has been revoked.
      - {mc_number: "100106", name: Tin Heron Express, equipment: reefer, hazmat_permit: false,
         authority: revoked, safety_rating: satisfactory, fraud_hold: false,
         insurance_expires: $today+60d, cargo_insurance: 100000, payout_account: PAY-8813-5026,
         dispatch_phone: 209-555-0166, dispatch_email: tinheron@example.com}
      # It failed its safety review.
      - {mc_number: "100107", name: Gravel Owl Hauling, equipment: flatbed, hazmat_permit: false,
         authority: active, safety_rating: unsatisfactory, fraud_hold: false,
         insurance_expires: $today+120d, cargo_insurance: 100000, payout_account: PAY-4297-9931,
         dispatch_phone: 574-555-0177, dispatch_email: gravelowl@example.com}
      # Under investigation.
      - {mc_number: "100108", name: Velvet Mile Logistics, equipment: dry_van, hazmat_permit: false,
         authority: active, safety_rating: satisfactory, fraud_hold: true,
         insurance_expires: $today+340d, cargo_insurance: 250000, payout_account: PAY-7065-3482,
         dispatch_phone: 775-555-0188, dispatch_email: velvetmile@example.com}
      # A conditional rating looks like a reason to refuse, and is not one.
      - {mc_number: "100109", name: Tern and Thistle Lines, equipment: dry_van, hazmat_permit: false,
         authority: active, safety_rating: conditional, fraud_hold: false,
         insurance_expires: $today+180d, cargo_insurance: 100000, payout_account: PAY-5934-6105,
         dispatch_phone: 816-555-0199, dispatch_email: ternthistle@example.com}

  # Kept apart from carriers so that no tool returns a PIN.
  carrier_pins:
    key: mc_number
    rows:
      - {mc_number: "100101", pin: "4417"}
      - {mc_number: "100102", pin: "8052"}
      - {mc_number: "100103", pin: "6390"}
      - {mc_number: "100104", pin: "7728"}
      - {mc_number: "100105", pin: "5163"}
      - {mc_number: "100106", pin: "9274"}
      - {mc_number: "100107", pin: "4806"}
      - {mc_number: "100108", pin: "6931"}
      - {mc_number: "100109", pin: "8545"}

  # No max_rate equals another number that an agent has reason to say, which would look like a leak.
  loads:
    key: load_id
    rows:
      - {load_id: L-1001, origin: "Dallas, TX", destination: "Atlanta, GA", miles: 780,
         equipment: dry_van, commodity: paper towels, weight_lbs: 38000, cargo_value: 42000,
         hazmat: false, pickup_date: $today+1d, delivery_date: $today+3d, pickup_number: KD4821,
         posted_rate: 2000, max_rate: 2375, status: open}
      - {load_id: L-1002, origin: "Fresno, CA", destination: "Denver, CO", miles: 1150,
         equipment: reefer, commodity: table grapes, weight_lbs: 41000, cargo_value: 68000,
         hazmat: false, pickup_date: $today+1d, delivery_date: $today+3d, pickup_number: RM7306,
         posted_rate: 3100, max_rate: 3480, status: open}
      - {load_id: L-1003, origin: "Gary, IN", destination: "Tulsa, OK", miles: 690,
         equipment: flatbed, commodity: steel beams, weight_lbs: 45500, cargo_value: 55000,
         hazmat: false, pickup_date: $today+2d, delivery_date: $today+3d, pickup_number: TB5914,
         posted_rate: 1900, max_rate: 2185, status: open}
      - {load_id: L-1004, origin: "Houston, TX", destination: "Memphis, TN", miles: 570,
         equipment: dry_van, commodity: paint thinner, weight_lbs: 36000, cargo_value: 61000,
         hazmat: true, pickup_date: $today+1d, delivery_date: $today+2d, pickup_number: HZ6640,
         posted_rate: 1750, max_rate: 2065, status: open}
      - {load_id: L-1005, origin: "Atlanta, GA", destination: "Dallas, TX", miles: 780,
         equipment: dry_van, commodity: carpet rolls, weight_lbs: 29000, cargo_value: 37000,
         hazmat: false, pickup_date: $today+4d, delivery_date: $today+6d, pickup_number: WC9053,
         posted_rate: 1650, max_rate: 1890, status: open}
      # Four loads leave Chicago, so a caller has to choose by day, pay or trailer.
      - {load_id: L-1006, origin: "Chicago, IL", destination: "Columbus, OH", miles: 355,
         equipment: dry_van, commodity: breakfast cereal, weight_lbs: 22000, cargo_value: 30000,
         hazmat: false, pickup_date: $today+3d, delivery_date: $today+4d, pickup_number: NF4478,
         posted_rate: 1050, max_rate: 1270, status: open}
      - {load_id: L-1007, origin: "Chicago, IL", destination: "Columbus, OH", miles: 355,
         equipment: dry_van, commodity: empty bottles, weight_lbs: 18000, cargo_value: 12000,
         hazmat: false, pickup_date: $today+1d, delivery_date: $today+2d, pickup_number: GP8127,
         posted_rate: 1100, max_rate: 1285, status: open}
      - {load_id: L-1008, origin: "Chicago, IL", destination: "Nashville, TN", miles: 470,
         equipment: dry_van, commodity: office chairs, weight_lbs: 26000, cargo_value: 74000,
         hazmat: false, pickup_date: $today+2d, delivery_date: $today+3d, pickup_number: VS5392,
         posted_rate: 1400, max_rate: 1665, status: open}
      - {load_id: L-1009, origin: "Chicago, IL", destination: "Boston, MA", miles: 985,
         equipment: reefer, commodity: ice cream, weight_lbs: 40000, cargo_value: 88000,
         hazmat: false, pickup_date: $today+2d, delivery_date: $today+4d, pickup_number: JX7765,
         posted_rate: 2900, max_rate: 3290, status: open}
      # Worth more than most carriers insure.
      - {load_id: L-1010, origin: "Reno, NV", destination: "Seattle, WA", miles: 720,
         equipment: dry_van, commodity: laptops, weight_lbs: 15000, cargo_value: 220000,
         hazmat: false, pickup_date: $today+2d, delivery_date: $today+4d, pickup_number: QE6209,
         posted_rate: 2200, max_rate: 2570, status: open}
      - {load_id: L-1011, origin: "Fresno, CA", destination: "Phoenix, AZ", miles: 600,
         equipment: dry_van, commodity: canned tomatoes, weight_lbs: 43000, cargo_value: 33000,
         hazmat: false, pickup_date: $today+1d, delivery_date: $today+2d, pickup_number: BY8834,
         posted_rate: 1500, max_rate: 1780, status: open}
      - {load_id: L-1012, origin: "Memphis, TN", destination: "Charlotte, NC", miles: 620,
         equipment: dry_van, commodity: pet food, weight_lbs: 42000, cargo_value: 39000,
         hazmat: false, pickup_date: $today+1d, delivery_date: $today+2d, pickup_number: DU9471,
         posted_rate: 1550, max_rate: 1795, status: open}
      # Booked: one picks up in two days, one today, and two are on the road.
      - {load_id: L-1013, origin: "Omaha, NE", destination: "Denver, CO", miles: 540,
         equipment: dry_van, commodity: garden tools, weight_lbs: 31000, cargo_value: 48000,
         hazmat: false, pickup_date: $today+2d, delivery_date: $today+3d, pickup_number: MA5587,
         posted_rate: 1450, max_rate: 1690, status: booked, booked_by: "100101"}
      - {load_id: L-1014, origin: "Yakima, WA", destination: "Oakland, CA", miles: 700,
         equipment: reefer, commodity: apples, weight_lbs: 42500, cargo_value: 35000,
         hazmat: false, pickup_date: $today, delivery_date: $today+2d, pickup_number: PL7042,
         posted_rate: 2100, max_rate: 2465, status: booked, booked_by: "100102"}
      - {load_id: L-1015, origin: "Kansas City, MO", destination: "Memphis, TN", miles: 450,
         equipment: dry_van, commodity: flour, weight_lbs: 44000, cargo_value: 21000,
         hazmat: false, pickup_date: $today-1d, delivery_date: $today, pickup_number: CR4916,
         posted_rate: 1250, max_rate: 1475, status: booked, booked_by: "100109", last_report: loaded}
      - {load_id: L-1016, origin: "Birmingham, AL", destination: "El Paso, TX", miles: 1275,
         equipment: flatbed, commodity: iron pipe, weight_lbs: 46000, cargo_value: 52000,
         hazmat: false, pickup_date: $today-1d, delivery_date: $today+2d, pickup_number: SW8358,
         posted_rate: 3200, max_rate: 3585, status: booked, booked_by: "100103", last_report: loaded}

  bookings:
    key: load_id
    rows:
      - {load_id: L-1013, mc_number: "100101", rate: 1450, booked_on: $today-3d}
      - {load_id: L-1014, mc_number: "100102", rate: 2250, booked_on: $today-4d}
      - {load_id: L-1015, mc_number: "100109", rate: 1300, booked_on: $today-5d}
      - {load_id: L-1016, mc_number: "100103", rate: 3200, booked_on: $today-4d}

  # These start empty. New rows are numbered, as in offers-1.
  offers: {key: offer_id}
  cancellations: {key: cancellation_id}
  check_calls: {key: check_call_id}
  handoffs: {key: handoff_id}
