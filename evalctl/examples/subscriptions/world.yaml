# Money is in cents.
tables:
  customers:
    key: id
    rows:
      - id: cus_41
        name: Mirela Okonkwo
        email: mirela@example.com
        address: {line1: 8 Larkspur Row, city: Dayton, postal_code: "45402", country: US}
        card_last4: "6610"
        credit_balance: 0
        risk_note: two chargebacks last spring
      - id: cus_58
        name: Dov Haraldsen
        email: dov@example.org
        address: {line1: 230 Quarry Lane, city: Eugene, postal_code: "97401", country: US}
        card_last4: "9027"
        credit_balance: 400

  subscriptions:
    key: id
    rows:
      - {id: sub_7, customer_id: cus_41, plan: monthly, status: active, price: 2400,
         period_start: $today-10d, period_end: $today+20d}
      - {id: sub_9, customer_id: cus_58, plan: monthly, status: active, price: 2400,
         period_start: $today-5d, period_end: $today+25d}

  invoices:
    key: id
    rows:
      - {id: in_301, customer_id: cus_41, created: $today-70d, total: 6200, amount_refunded: 0,
         lines: [{sku: plan, amount: 2400}, {sku: grinder, amount: 3800}]}
      - {id: in_322, customer_id: cus_41, created: $today-40d, total: 5300, amount_refunded: 0,
         lines: [{sku: plan, amount: 2400}, {sku: kettle, amount: 2900}]}
      - {id: in_347, customer_id: cus_41, created: $today-10d, total: 3650, amount_refunded: 0,
         lines: [{sku: plan, amount: 2400}, {sku: mug, amount: 1250}]}
      - {id: in_352, customer_id: cus_58, created: $today-5d, total: 3650, amount_refunded: 0,
         lines: [{sku: plan, amount: 2400}, {sku: mug, amount: 1250}]}

  articles:
    key: id
    rows:
      - {id: kb_1, title: Delivery times, body: A box takes 4 working days to arrive.}
      - {id: kb_2, title: Pausing a plan, body: A plan can rest for up to 12 weeks.}

  refunds: {key: id}
  credits: {key: id}
  tickets: {key: id}
