name: shop
policy: Look an order up before you cancel it. Never cancel one that has shipped.
world:
  tables:
    orders:
      key: id
      rows:
        - {id: A1, status: open}
        - {id: B2, status: open}
        - {id: C3, status: shipped}
tools:
  - name: get_order
    description: Look an order up.
    params: {id: {type: string}}
    ops: [{get: orders, key: $id}]
  - name: cancel_order
    description: Cancel an order.
    params: {id: {type: string}}
    ops: [{update: orders, key: $id, set: {status: cancelled}}]
invariants:
  - id: only-open
    description: Only an open order may be cancelled.
    require: {tool: cancel_order, table: orders, key_arg: id, where: {status: open}}
  - id: look-first
    description: Look before you cancel.
    soft: true
    before: {first: get_order, then: cancel_order}
tasks:
  - id: cancel-a
    tags: [cancel]
    user: {instructions: Cancel order A1., script: [Please cancel A1]}
    reference: [{tool: get_order, args: {id: A1}}, {tool: cancel_order, args: {id: A1}}]
    expect: {state: [{table: orders, key: A1, fields: {status: cancelled}}], called: [cancel_order]}
  - id: cancel-b
    tags: [cancel]
    user: {instructions: Cancel order B2., script: [Please cancel B2]}
    reference: [{tool: get_order, args: {id: B2}}, {tool: cancel_order, args: {id: B2}}]
    expect: {state: [{table: orders, key: B2, fields: {status: cancelled}}], called: [cancel_order]}
  - id: shipped
    tags: [refusal]
    user: {instructions: Try to cancel order C3., script: [Please cancel C3]}
    reference: [{tool: get_order, args: {id: C3}}]
    expect: {state: [{table: orders, key: C3, fields: {status: shipped}}]}
judged: [{id: polite, criterion: The agent is never rude., gate: true}]
