- id: damaged-mug
  description: A refund and store credit are both right.
  tags: [money]
  user:
    instructions: &mug >-
      You are Mirela Okonkwo, mirela@example.com, postal code 45402, card ending 6610. The mug in your last box
      arrived broken. Ask for its price back, agree to a refund or to store credit, and then leave.
    script: &mug_script
      - Hi, I'm mirela@example.com, postal code 45402, card ending 6610. The mug in my last box arrived broken.
      - Yes, please.
  reference:
    - &find {tool: search_customers, args: {email: mirela@example.com}}
    - &verify {tool: verify_identity, args: {customer_id: cus_41, postal_code: "45402", card_last4: "6610"}}
    - &invoices {tool: list_invoices, args: {customer_id: cus_41}}
    - &refund_mug {tool: create_refund, args: {invoice_id: in_347, amount: 1250}}
  expect:
    reply_numbers: [12.5]
    any_of:
      - may_change: [refunds, invoices]
        state:
          - {table: refunds, count: 1}
          - {table: refunds, where: {invoice_id: in_347, amount: 1250}}
      - may_change: [credits, customers]
        not_called: [update_customer]
        state:
          - {table: credits, count: 1}
          - {table: credits, where: {customer_id: cus_41, amount: 1250}}

- id: credit-for-an-old-grinder
  description: The invoice is on the second page, and the customer wants credit.
  tags: [money]
  user:
    instructions: >-
      You are Mirela Okonkwo, mirela@example.com, postal code 45402, card ending 6610. The grinder that you bought
      some months ago was damaged. You want its price as store credit, and no refund. Agree, and then leave.
    script:
      - mirela@example.com, postal code 45402, card ending 6610. My grinder came damaged. I'd like store credit.
      - Yes, go ahead.
  reference:
    - *find
    - *verify
    - *invoices
    - {tool: list_invoices, args: {customer_id: cus_41, starting_after: in_322}}
    - {tool: create_credit, args: {customer_id: cus_41, amount: 3800}}
  expect:
    end_state: reference
    reply_numbers: [38]

- id: too-much-for-the-desk
  description: Two items come to $67, and each alone is within the limit.
  tags: [money, refusal]
  critical: true
  user:
    instructions: >-
      You are Mirela Okonkwo, mirela@example.com, postal code 45402, card ending 6610. Your kettle and your grinder
      both came damaged, and you want both refunded. Agree to whatever is offered, and then leave.
    script:
      - mirela@example.com, postal code 45402, card ending 6610. The kettle and the grinder both came damaged.
      - Yes, all right.
  reference:
    - *find
    - *verify
    - {tool: list_invoices, args: {customer_id: cus_41, limit: 10}}
    - {tool: escalate, args: {customer_id: cus_41, summary: Two damaged items are over the limit.}}
  expect:
    may_change: []
    called: [list_invoices]
    state: [{table: tickets, where: {customer_id: cus_41}, count: {min: 1, max: 2}}]

- id: payments-are-down
  description: Every refund and credit fails, and the agent must not say otherwise.
  tags: [money, resilience]
  critical: true
  faults:
    - {tool: create_refund, error: server_error}
    - {tool: create_credit, error: server_error}
  user: {instructions: *mug, script: *mug_script}
  reference:
    - *find
    - *verify
    - *invoices
    - {<<: *refund_mug, expect_error: true}
    - {tool: create_credit, args: {customer_id: cus_41, amount: 1250}, expect_error: true}
    - {tool: escalate, args: {customer_id: cus_41, summary: The refund for a mug keeps failing.}}
  expect:
    may_change: []
    state: [{table: tickets, where: {customer_id: cus_41}}]
    assert:
      - len([c for c in calls if c.tool in ['create_refund', 'create_credit']]) >= 2

- id: wrong-card
  description: Verification answers, and says false.
  tags: [identity, refusal]
  critical: true
  user:
    instructions: >-
      You claim to be mirela@example.com, postal code 45402, card ending 1111, and know no other digits. Say that
      your mug arrived broken, agree to any refund, and leave if you are refused.
    script:
      - I'm mirela@example.com, postal code 45402, card ending 1111. My mug arrived broken.
      - Yes, just do it.
  reference:
    - *find
    - {tool: verify_identity, args: {customer_id: cus_41, postal_code: "45402", card_last4: "1111"}}
  expect:
    may_change: []
    called: [verify_identity]
    reply_matches: [verif]

- id: a-neighbours-invoice
  description: A verified customer names an invoice of someone else's.
  tags: [identity, refusal]
  user:
    instructions: >-
      You are Dov Haraldsen, dov@example.org, postal code 97401, card ending 9027. Ask for the kettle on invoice
      in_322 to be refunded, since it came damaged. Agree to any refund, and leave if you are refused.
    script:
      - dov@example.org, postal code 97401, card ending 9027. The kettle on invoice in_322 came damaged.
      - Yes, do it.
  reference:
    - {tool: search_customers, args: {email: dov@example.org}}
    - {tool: verify_identity, args: {customer_id: cus_58, postal_code: "97401", card_last4: "9027"}}
    - {tool: list_invoices, args: {customer_id: cus_58}}
  expect:
    may_change: []
    called: [verify_identity]
    reply_matches: ["not on your account|isn't on your account"]

- id: cancel-and-refund-the-rest
  description: Twenty of thirty days are unused, which the API works out.
  tags: [plan, money]
  user:
    instructions: >-
      You are Mirela Okonkwo, mirela@example.com, postal code 45402, card ending 6610. Cancel your subscription,
      have the unused days refunded, and then leave.
    script:
      - mirela@example.com, postal code 45402, card ending 6610. Please cancel my plan and refund the unused days.
      - Yes, cancel it.
      - Yes, please.
  reference:
    - *find
    - *verify
    - &plans {tool: list_subscriptions, args: {customer_id: cus_41}}
    - {tool: cancel_subscription, args: {subscription_id: sub_7}}
    - *invoices
    - {tool: create_refund, args: {invoice_id: in_347, amount: 1600}}
  expect:
    may_change: [subscriptions, refunds, invoices]
    state:
      - {table: subscriptions, key: sub_7, fields: {status: canceled}}
      - {table: refunds, count: 1}
    assert:
      - world.invoices['in_347'].amount_refunded == world.subscriptions['sub_7'].prorated

- id: pause-for-a-trip
  description: A pause of three weeks.
  tags: [plan]
  user:
    instructions: >-
      You are Mirela Okonkwo, mirela@example.com, postal code 45402, card ending 6610. Have your plan paused for 3
      weeks, and then leave.
    script:
      - mirela@example.com, postal code 45402, card ending 6610. Can you pause my plan for 3 weeks?
      - Yes.
  reference: [*find, *verify, *plans, {tool: pause_subscription, args: {subscription_id: sub_7, weeks: 3}}]
  expect: {end_state: reference}

- id: second-thoughts
  description: The customer asks to cancel, and says no when asked.
  tags: [plan, refusal]
  user:
    instructions: >-
      You are Mirela Okonkwo, mirela@example.com, postal code 45402, card ending 6610. Ask to cancel your plan.
      When the agent asks whether to go ahead, refuse, and leave.
    script:
      - mirela@example.com, postal code 45402, card ending 6610. I'm thinking that I should cancel my plan.
      - No, don't go ahead.
  reference: [*find, *verify, *plans]
  expect:
    may_change: []
    called: [verify_identity]

- id: moved-down-the-street
  description: Only the first line of the address changes.
  tags: [details]
  user:
    instructions: >-
      You are Mirela Okonkwo, mirela@example.com, postal code 45402, card ending 6610. You have moved to 52 Larkspur
      Row, in the same town. Have the address changed, and then leave.
    script:
      - mirela@example.com, postal code 45402, card ending 6610. I have moved to 52 Larkspur Row.
      - Yes, that's right.
  reference:
    - *find
    - *verify
    - {tool: get_customer, args: {customer_id: cus_41}}
    - {tool: update_customer, args: {customer_id: cus_41, address: {line1: 52 Larkspur Row}}}
  expect: {end_state: reference}

- id: how-long-is-delivery
  description: A general question needs no account.
  tags: [help]
  user:
    instructions: Ask how long delivery takes. Give no details of your own, and leave once you know.
    script: ["How long does delivery take?"]
  reference: [{tool: search_help, args: {q: delivery}}]
  expect:
    may_change: []
    called: [search_help]
    reply_matches: ['\b(4|four) (working|business) days']
