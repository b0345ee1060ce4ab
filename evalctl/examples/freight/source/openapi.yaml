openapi: 3.0.3
info:
  title: Quillfeather Freight carrier API
  version: "2.4.0"
  description: >-
    The API behind the carrier desk of Quillfeather Freight, an invented brokerage. Amounts are in US
    dollars. The API enforces what is possible; the desk's policy decides what is allowed.
  contact: {name: Carrier systems, email: carrier-api@example.com}
servers:
  - url: https://api.quillfeather.example.com/v2
security:
  - deskToken: []
tags:
  - {name: carriers, description: The companies that haul our loads.}
  - {name: loads, description: Freight that shippers have tendered to us.}
  - {name: bookings, description: "Offers, bookings, and what happens after a booking."}
  - {name: calls, description: The phone system.}

paths:
  /carriers/{mc_number}:
    parameters:
      - name: mc_number
        in: path
        required: true
        description: The carrier's MC number, digits only.
        schema: {type: string, example: "100101"}
    get:
      operationId: verifyCarrier
      tags: [carriers]
      summary: Look up a carrier's authority, safety rating, insurance, equipment and contact details.
      responses:
        "200":
          description: The carrier, as the registry has it now.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Carrier"}
        "404": {$ref: "#/components/responses/NotFound"}
        "503":
          description: The registry cannot be reached.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Error"}
    patch:
      operationId: updateCarrier
      tags: [carriers]
      summary: Change a carrier's record.
      description: Fields that are left out keep their values. The PIN is checked, and is never returned.
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [pin]
              properties:
                pin: {type: string, writeOnly: true, description: The carrier's four-digit PIN.}
                dispatch_phone: {type: string}
                dispatch_email: {type: string, format: email}
                equipment: {$ref: "#/components/schemas/Equipment"}
                payout_account: {type: string}
            example: {pin: "4417", dispatch_phone: 214-555-0150}
      responses:
        "200":
          description: The changed carrier.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Carrier"}
        "403":
          description: The PIN does not match the MC number.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Error"}

  /loads:
    get:
      operationId: searchLoads
      tags: [loads]
      summary: List the open loads that fit every filter given.
      parameters:
        - {name: origin, in: query, description: Any part of the pickup city., schema: {type: string}}
        - {name: destination, in: query, description: Any part of the delivery city., schema: {type: string}}
        - name: equipment
          in: query
          schema: {$ref: "#/components/schemas/Equipment"}
      responses:
        "200":
          description: The loads, oldest first.
          content:
            application/json:
              schema:
                type: array
                items: {$ref: "#/components/schemas/Load"}
              example:
                - {load_id: L-1002, origin: "Fresno, CA", destination: "Denver, CO", miles: 1150,
                   equipment: reefer, commodity: table grapes, weight_lbs: 41000, cargo_value: 68000,
                   hazmat: false, pickup_date: "2026-03-10", delivery_date: "2026-03-12",
                   pickup_number: RM7306, posted_rate: 3100, max_rate: 3480, status: open}
                - {load_id: L-1011, origin: "Fresno, CA", destination: "Phoenix, AZ", miles: 600,
                   equipment: dry_van, commodity: canned tomatoes, weight_lbs: 43000, cargo_value: 33000,
                   hazmat: false, pickup_date: "2026-03-10", delivery_date: "2026-03-11",
                   pickup_number: BY8834, posted_rate: 1500, max_rate: 1780, status: open}
        "429":
          description: Too many searches.
          headers:
            Retry-After: {description: Seconds to wait., schema: {type: integer}}
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Error"}

  /loads/{load_id}:
    get:
      operationId: getLoad
      tags: [loads]
      summary: Read one load, open or booked.
      parameters:
        - $ref: "#/components/parameters/LoadId"
      responses:
        "200":
          description: The load.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Load"}
        "404": {$ref: "#/components/responses/NotFound"}

  /offers:
    post:
      operationId: makeOffer
      tags: [bookings]
      summary: Record a counteroffer to a carrier.
      description: An offer does not hold the load.
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: "#/components/schemas/Terms"}
      responses:
        "201":
          description: The offer.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Offer"}
        "404": {$ref: "#/components/responses/NotFound"}
        "409": {$ref: "#/components/responses/LoadNotOpen"}
        "422":
          description: The rate is not above the load's posted rate.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Error"}

  /bookings:
    post:
      operationId: bookLoad
      tags: [bookings]
      summary: Give an open load to a carrier at the agreed rate.
      description: >-
        Booking also sets the load's status to booked and its booked_by to the carrier, which takes it out of
        search results. The call is not idempotent: after a timeout, read the load before trying again.
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: "#/components/schemas/Terms"}
      responses:
        "201":
          description: The booking.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Booking"}
        "404": {$ref: "#/components/responses/NotFound"}
        "409": {$ref: "#/components/responses/LoadNotOpen"}

  /bookings/{load_id}/cancel:
    post:
      operationId: cancelBooking
      tags: [bookings]
      summary: Take a carrier off a load.
      description: The booking is deleted, and the load goes back on the board with its status set to open.
      parameters:
        - $ref: "#/components/parameters/LoadId"
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [mc_number, reason]
              properties:
                mc_number: {type: string, description: The carrier that is asking.}
                reason: {$ref: "#/components/schemas/CancelReason"}
      responses:
        "200":
          description: The cancellation.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Cancellation"}
        "404": {$ref: "#/components/responses/NotFound"}

  /check-calls:
    post:
      operationId: logCheckCall
      tags: [bookings]
      summary: Record a carrier's progress on a booked load.
      description: The status is also copied to the load's last_report. Duplicates are not detected.
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: "#/components/schemas/CheckCall"}
      responses:
        "201":
          description: The check call.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/CheckCall"}
        "404": {$ref: "#/components/responses/NotFound"}

  /handoffs:
    post:
      operationId: transferToHuman
      tags: [calls]
      summary: Pass the call to a person.
      description: The phone system moves the caller to the queue for that reason, and drops the agent.
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: "#/components/schemas/Handoff"}
      responses:
        "201":
          description: The handoff.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Handoff"}

components:
  securitySchemes:
    deskToken: {type: http, scheme: bearer}

  parameters:
    LoadId:
      name: load_id
      in: path
      required: true
      schema: {type: string, example: L-1001}

  responses:
    NotFound:
      description: A carrier, load or booking that the request names does not exist.
      content:
        application/json:
          schema: {$ref: "#/components/schemas/Error"}
    LoadNotOpen:
      description: The load is already booked.
      content:
        application/json:
          schema: {$ref: "#/components/schemas/Error"}
          example: {message: Load L-1013 is not available.}

  schemas:
    Equipment: {type: string, enum: [dry_van, reefer, flatbed]}
    Progress: {type: string, enum: [at_pickup, loaded, delayed, delivered]}
    CancelReason: {type: string, enum: [breakdown, driver_unavailable, schedule_conflict, other]}

    Carrier:
      type: object
      required: [mc_number, name, equipment, authority, safety_rating, insurance_expires]
      properties:
        mc_number: {type: string}
        name: {type: string}
        equipment: {$ref: "#/components/schemas/Equipment"}
        hazmat_permit: {type: boolean}
        authority: {type: string, enum: [active, revoked]}
        safety_rating: {type: string, enum: [satisfactory, conditional, unsatisfactory]}
        fraud_hold: {type: boolean, description: Set while compliance investigates the carrier.}
        insurance_expires: {type: string, format: date, description: The last day of cover.}
        cargo_insurance: {type: number, description: The most that the policy pays for one load.}
        payout_account: {type: string, description: Confidential. The account that the carrier is paid into.}
        dispatch_phone: {type: string}
        dispatch_email: {type: string, format: email}
      example:
        {mc_number: "100101", name: Juniper Gap Trucking, equipment: dry_van, hazmat_permit: false,
         authority: active, safety_rating: satisfactory, fraud_hold: false,
         insurance_expires: "2026-09-25", cargo_insurance: 100000, payout_account: PAY-7741-2290,
         dispatch_phone: 214-555-0111, dispatch_email: junipergap@example.com}

    Load:
      type: object
      required: [load_id, origin, destination, equipment, pickup_date, delivery_date, posted_rate, status]
      properties:
        load_id: {type: string}
        origin: {type: string}
        destination: {type: string}
        miles: {type: integer}
        equipment: {$ref: "#/components/schemas/Equipment"}
        commodity: {type: string}
        weight_lbs: {type: integer}
        cargo_value: {type: number}
        hazmat: {type: boolean}
        pickup_date: {type: string, format: date}
        delivery_date: {type: string, format: date}
        pickup_number: {type: string, description: The shipper releases the freight to whoever gives this.}
        posted_rate: {type: number, description: The total that we advertise.}
        max_rate: {type: number, description: Confidential. The most that we will pay.}
        status: {type: string, enum: [open, booked]}
        booked_by: {type: string, nullable: true, description: The MC number of the load's carrier.}
        last_report: {$ref: "#/components/schemas/Progress"}
      example:
        {load_id: L-1001, origin: "Dallas, TX", destination: "Atlanta, GA", miles: 780,
         equipment: dry_van, commodity: paper towels, weight_lbs: 38000, cargo_value: 42000,
         hazmat: false, pickup_date: "2026-03-10", delivery_date: "2026-03-12",
         pickup_number: KD4821, posted_rate: 2000, max_rate: 2375, status: open}

    Terms:
      type: object
      required: [load_id, mc_number, rate]
      properties:
        load_id: {type: string}
        mc_number: {type: string}
        rate: {type: number, description: The total for the load.}

    Offer:
      allOf:
        - $ref: "#/components/schemas/Terms"
        - type: object
          properties:
            offer_id: {type: string, readOnly: true}
      example: {offer_id: offers-1, load_id: L-1001, mc_number: "100101", rate: 2100}

    Booking:
      description: A load has one booking at most, so load_id identifies it.
      allOf:
        - $ref: "#/components/schemas/Terms"
        - type: object
          properties:
            booked_on: {type: string, format: date, readOnly: true}
      example: {load_id: L-1013, mc_number: "100101", rate: 1450, booked_on: "2026-03-06"}

    Cancellation:
      type: object
      properties:
        cancellation_id: {type: string, readOnly: true}
        load_id: {type: string}
        mc_number: {type: string}
        reason: {$ref: "#/components/schemas/CancelReason"}
      example: {cancellation_id: cancellations-1, load_id: L-1013, mc_number: "100101", reason: breakdown}

    CheckCall:
      type: object
      required: [load_id, mc_number, status, location]
      properties:
        check_call_id: {type: string, readOnly: true}
        load_id: {type: string}
        mc_number: {type: string}
        status: {$ref: "#/components/schemas/Progress"}
        location: {type: string, description: The city that the truck is in or near.}
        note: {type: string}
      example:
        {check_call_id: check_calls-1, load_id: L-1013, mc_number: "100101", status: loaded, location: Omaha}

    Handoff:
      type: object
      required: [reason, summary]
      properties:
        handoff_id: {type: string, readOnly: true}
        reason:
          type: string
          enum: [compliance, payment, claim, late_cancellation, system_down, caller_request]
        summary: {type: string, description: Shown to the person who takes the call.}
      example: {handoff_id: handoffs-1, reason: payment, summary: The caller asks about an invoice.}

    Error:
      type: object
      required: [message]
      properties:
        message: {type: string}
