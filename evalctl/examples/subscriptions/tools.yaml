# A billing API, with no Python. `{$expr: …}` computes a value, and `that` and `filter` are expressions too.

- name: search_customers
  description: Find customers by their exact email, or by words of their name and email.
  http: {method: GET, path: /customers}
  params:
    email: {type: string, required: false}
    q: {type: string, required: false}
  # A word search: every word of `q` must be there, in any order.
  ops:
    - list: customers
      where: {email: $email}
      filter: all(word in words(row.name + ' ' + row.email) for word in words(args.q or ''))
      as: found
    - respond:
        data: {$expr: "[{'id': c.id, 'name': c.name, 'email': c.email} for c in found]"}
        has_more: false
  returns: 1

- name: get_customer
  description: Read a customer's whole record. Its credit_balance is in cents.
  http: {method: GET, path: "/customers/{customer_id}"}
  params:
    customer_id: {type: string}
  ops:
    - {get: customers, key: $customer_id}

- name: verify_identity
  description: Check the answers that the customer gave. Wrong ones are no error, and give verified false.
  http: {method: POST, path: "/customers/{customer_id}/verify"}
  params:
    customer_id: {type: string}
    postal_code: {type: string}
    card_last4: {type: string}
  ops:
    - {get: customers, key: $customer_id, as: customer}
    - respond:
        verified:
          $expr: customer.address.postal_code == args.postal_code and customer.card_last4 == args.card_last4
  returns: 1

- name: update_customer
  description: Change a customer's email or address. Pass only the fields that change.
  http: {method: PATCH, path: "/customers/{customer_id}"}
  params:
    customer_id: {type: string}
    email: {type: string, required: false}
    address:
      type: object
      required: false
      properties:
        line1: &optional_text {type: string, required: false}
        city: *optional_text
        postal_code: *optional_text
        country: *optional_text
  # A nested PATCH.
  ops:
    - update: customers
      key: $customer_id
      set:
        email: $email
        address: {$expr: "merge(row.address, args.address)"}

- name: list_subscriptions
  description: List a customer's subscriptions.
  http: {method: GET, path: /subscriptions}
  params:
    customer_id: {type: string}
  ops:
    - {list: subscriptions, where: {customer_id: $customer_id}, as: found}
    - respond: {data: $found, has_more: false}
  returns: 1

- name: cancel_subscription
  description: Cancel at once. The answer's `prorated` is the worth of the unused days, in cents. It refunds nothing.
  http: {method: POST, path: "/subscriptions/{subscription_id}/cancel"}
  params:
    subscription_id: {type: string}
    reason: {type: string, required: false}
  checks:
    - table: subscriptions
      key: $subscription_id
      where: {status: {$ne: canceled}}
      error: There is no running subscription ${subscription_id}.
  # Proration.
  ops:
    - update: subscriptions
      key: $subscription_id
      set:
        status: canceled
        prorated:
          $expr: >
            round(row.price * days_between(today, row.period_end) / days_between(row.period_start, row.period_end))

- name: pause_subscription
  description: Skip deliveries for 1 to 12 weeks.
  http: {method: POST, path: "/subscriptions/{subscription_id}/pause"}
  params:
    subscription_id: {type: string}
    weeks: {type: integer}
  checks:
    - {that: 1 <= args.weeks <= 12, error: A pause lasts 1 to 12 weeks.}
    - table: subscriptions
      key: $subscription_id
      where: {status: active}
      error: There is no active subscription ${subscription_id}.
  ops:
    - update: subscriptions
      key: $subscription_id
      set:
        status: paused
        resumes: {$expr: today + days(7 * args.weeks)}

- name: list_invoices
  description: List a customer's invoices, newest first. For more, pass the last id as starting_after.
  http: {method: GET, path: /invoices}
  params:
    customer_id: {type: string}
    limit: {type: integer, default: 2}
    starting_after: {type: string, required: false}
  # A cursor.
  ops:
    - list: invoices
      where: {customer_id: $customer_id}
      order_by: -created
      cursor: $starting_after
      limit: $limit
      paged: true
      as: page
    - respond: {data: $page.rows, has_more: $page.has_more}
  returns: 1

- name: get_invoice
  description: Read one invoice, with its lines.
  http: {method: GET, path: "/invoices/{invoice_id}"}
  params:
    invoice_id: {type: string}
  ops:
    - {get: invoices, key: $invoice_id}

- name: create_refund
  description: Give back a part of an invoice to the card that paid it.
  http: {method: POST, path: /refunds}
  params:
    invoice_id: {type: string}
    amount: {type: integer, description: In cents.}
    reason: {type: string, required: false, enum: [damaged, duplicate, prorated]}
  checks:
    - &positive {that: args.amount > 0, error: The amount must be at least 1 cent.}
    - table: invoices
      key: $invoice_id
      that: row.amount_refunded + args.amount <= row.total
      error: Invoice ${invoice_id} does not have that much left to refund.
  # A running balance.
  ops:
    - create: refunds
      values: {invoice_id: $invoice_id, amount: $amount, reason: $reason, status: succeeded}
    - update: invoices
      key: $invoice_id
      set:
        amount_refunded: {$expr: row.amount_refunded + args.amount}

- name: create_credit
  description: Add store credit to a customer's balance.
  http: {method: POST, path: /credits}
  params:
    customer_id: {type: string}
    amount: {type: integer, description: In cents.}
  checks:
    - *positive
  ops:
    - {create: credits, values: {customer_id: $customer_id, amount: $amount}}
    - update: customers
      key: $customer_id
      set:
        credit_balance: {$expr: row.credit_balance + args.amount}

- name: search_help
  description: Find the help articles that have any of these words.
  http: {method: GET, path: /help/articles}
  params:
    q: {type: string}
  ops:
    - list: articles
      filter: any(word in words(row.title + ' ' + row.body) for word in words(args.q))
      as: found
    - respond: {data: $found}
  returns: 1

- name: escalate
  description: Open a ticket, which a person answers by email.
  http: {method: POST, path: /tickets}
  params:
    customer_id: {type: string, required: false}
    summary: {type: string}
  ops:
    - {create: tickets, values: {customer_id: $customer_id, summary: $summary}}
