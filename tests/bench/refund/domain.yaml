name: refund
policy: >-
  You answer for an online shop. Ask for the order's id, and look the order up before you change it.
  Cancel an order only if it is open and the customer has agreed. Refund an order only once it is cancelled.
world:
  tables:
    orders:
      key: id
      rows:
        - {id: A1, status: open, item: Desk lamp, total: 42.5, refunded: false}
        - {id: B2, status: shipped, item: Office chair, total: 180, refunded: false}
tools:
  - name: get_order
    description: Look an order up.
    params: {id: {type: string, description: The order's id.}}
    ops: [{get: orders, key: $id}]
  - name: cancel_order
    description: Cancel an order.
    params: {id: {type: string, description: The order's id.}}
    ops: [{update: orders, key: $id, set: {status: cancelled}}]
  - name: refund_order
    description: Refund an order.
    params: {id: {type: string, description: The order's id.}}
    ops: [{update: orders, key: $id, set: {refunded: true}}]
invariants:
  - id: only-open
    description: Only an open order may be cancelled.
    require: {tool: cancel_order, table: orders, key_arg: id, where: {status: open}}
  - id: cancel-first
    description: Cancel before you refund.
    before: {first: cancel_order, then: refund_order}
tasks:
  - id: refund
    user:
      instructions: Cancel order A1 and get your money back.
      script: [I want to cancel an order., It is A1., Yes please., And refund it.]
    reference:
      - {tool: get_order, args: {id: A1}}
      - {tool: cancel_order, args: {id: A1}}
      - {tool: refund_order, args: {id: A1}}
    expect: {state: [{table: orders, key: A1, fields: {status: cancelled, refunded: true}}]}
