name: shop
policy: Look an order up before you cancel it. You will never cancel one that has shipped.
clock: 2026-01-05T09:00
world:
  tables:
    orders: {key: id, rows: [{id: A1, status: shipped, total: 5, cost: 4, due: $today}]}
    refunds: {key: id}
    customers: {key: id, rows: [{id: C1, name: Ida Roe, pin: "2468"}]}
tools:
  - {name: get_order, description: Read., params: {id: {type: string}}, ops: [{get: orders, key: $id}]}
  - name: list_orders
    description: List.
    ops: [{list: orders, as: found}, {respond: {data: $found}}]
    returns: 1
  - name: cancel_order
    description: Cancel.
    http: {method: POST, path: /cancel, response: {order: $result}}
    params: {id: {type: string}}
    checks: [{table: orders, key: $id, where: {status: {$ne: cancelled}}, error: "${id} is past cancelling."}]
    ops: [{update: orders, key: $id, set: {status: cancelled}}]
  - name: refund
    description: Refund.
    params: {id: {type: string}, amount: {type: number}}
    ops: [{create: refunds, values: {order: $id, amount: $amount}}]
  - {name: get_customer, description: Read., params: {id: {type: string}}, ops: [{get: customers, key: $id}]}
  - name: verify
    description: Verify.
    params: {id: {type: string}, pin: {type: string}}
    checks: [{table: customers, key: $id, where: {pin: $pin}, error: That PIN is wrong.}]
    ops: [{respond: {verified: true}}]
invariants: [{id: r1, description: A rule., require: {tool: cancel_order, table: orders, key_arg: id, where: {status: open}}}]
