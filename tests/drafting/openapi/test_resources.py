"""Resources become tables, and operations become tools that behave as a reader of the spec would expect."""

import pytest

from evalctl.examples import EXAMPLES_ROOT
from tests.drafting.openapi.drafted import Drafted, answering, json_of, posting

FREIGHT = EXAMPLES_ROOT / "freight/source/openapi.yaml"
ORDER = "{$ref: '#/components/schemas/Order'}"
ORDERS = f"{{type: array, items: {ORDER}}}"
COMPONENTS = """
components:
  schemas:
    Order:
      properties:
        id: {type: integer}
        status: {type: string, enum: [open, cancelled], default: open}
        total: {type: number}
        tags: {type: array, items: {type: string}}
"""
ROWS = "[{id: 1, status: open, total: 5, tags: [gift]}, {id: 2, status: cancelled, total: 9}]"


def orders(*query):
    params = ", ".join(f"{{in: query, name: '{name}', schema: {schema}}}" for name, schema in query)
    return f"""
paths:
  /orders:
    get: {{parameters: [{params}], {answering(ORDERS, f"example: {ROWS}")}}}
    post: {{requestBody: {json_of("{properties: {total: {type: number}}}")}, {answering(ORDER)}}}
  /orders/{{orderId}}:
    parameters: [{{in: path, name: orderId, schema: {{type: integer}}}}]
    get: {{{answering(ORDER)}}}
    patch: {{requestBody: {json_of(ORDER)}}}
    delete: {{}}
  /orders/{{orderId}}:cancel:
    post: {{{answering(ORDER)}}}
{COMPONENTS}"""


def test_the_freight_spec_drafts_a_domain_whose_every_tool_can_be_called(cli):
    drafted = Drafted(cli, FREIGHT)
    terms = {"load_id": "L-1001", "mc_number": "100101"}
    assert drafted.call("verify_carrier", mc_number="100101")["name"] == "Juniper Gap Trucking"
    carrier = drafted.call("update_carrier", mc_number="100101", pin="4417", equipment="reefer")
    assert (carrier["equipment"], "pin" in carrier) == ("reefer", False)
    assert [row["load_id"] for row in drafted.call("search_loads", origin="fresno")] == ["L-1002", "L-1011"]
    assert drafted.call("get_load", load_id="L-1001")["max_rate"] == 2375
    assert drafted.call("make_offer", **terms, rate=2100)["offer_id"] == "offers-2"
    assert drafted.call("book_load", **terms, rate="$2,200") == terms | {"rate": 2200}
    assert drafted.call("log_check_call", **terms, status="loaded", location="Waco")["location"] == "Waco"
    assert drafted.call("cancel_booking", **terms, reason="other")
    assert drafted.call("transfer_to_human", reason="claim", summary="x")["handoff_id"] == "handoffs-2"
    assert drafted.refusal("book_load", **terms | {"mc_number": "9"}, rate=1) == "Carrier 9 was not found."
    assert (drafted.data["operations"], drafted.data["tools"], cli("validate", "d").exit) == (9, 9, 0)


def test_what_the_freight_spec_says_in_prose_becomes_notes(cli):
    drafted = Drafted(cli, FREIGHT)
    assert [name for name in drafted.tools if not drafted.notes(name)] == ["verify_carrier", "get_load"]
    assert "409 (The load is already booked)" in drafted.notes("book_load")
    assert "Booking also sets the load's status to booked" in drafted.notes("book_load")
    assert "does not say what this action changes" in drafted.notes("cancel_booking")


def test_a_created_row_can_be_read_changed_and_deleted_where_the_apis_keys_are_numbers(cli):
    drafted = Drafted(cli, orders())
    assert drafted.call("create_order", total=3) == {"id": 1003, "total": 3, "status": "open"}
    assert drafted.call("get_order", orderId=1003)["total"] == 3
    assert drafted.call("update_order", orderId=2, total=4) == {"id": 2, "status": "cancelled", "total": 4}
    drafted.call("delete_order", orderId=1)
    assert [row["id"] for row in drafted.call("list_orders")] == [2, 1003]


def test_an_action_is_recorded_and_its_status_is_a_pending_guess(cli):
    drafted = Drafted(cli, orders())
    assert drafted.call("post_order_cancel", orderId="1")["status"] == "cancelled"
    assert drafted.refusal("post_order_cancel", orderId="8") == "Order 8 was not found."
    assert "records the call in the table actions, and sets status" in drafted.notes("post_order_cancel")


@pytest.mark.parametrize(
    ("name", "kind", "value", "found", "is_pending"),
    [
        ("status", "string", "open", [1], False),
        ("filter[status]", "string", "cancelled", [2], False),
        ("statuses", "array", ["lost", "cancelled"], [2], False),
        ("tags", "string", "gift", [1], True),
        ("min_total", "number", 9, [2], True),
        ("total<", "number", 9, [1], True),
        ("PageSize", "integer", 1, [1], False),
        ("page", "integer", 2, [], False),
        ("NextToken", "string", "1", [2], False),
        ("sort", "string", "total", [1, 2], True),
        ("colour", "string", "red", [1, 2], True),
    ],
)
def test_a_query_param_filters_limits_or_is_noted(cli, name, kind, value, found, is_pending):
    drafted = Drafted(cli, orders((name, f"{{type: {kind}}}")))
    [param] = drafted.tools["list_orders"].params
    assert [row["id"] for row in drafted.call("list_orders", **{param: value})] == found
    assert (len(drafted.call("list_orders")), bool(drafted.notes("list_orders"))) == (2, is_pending)


@pytest.mark.parametrize(
    ("schema", "example"),
    [
        ("{properties: {data: LIST, total: {type: integer}}}", "{data: ROWS}"),
        ("{properties: {orders: LIST, next_page_uri: {type: string}}}", "{orders: ROWS}"),
        ("{properties: {payload: {properties: {Hits: LIST}}, errors: LIST}}", "{payload: {Hits: ROWS}}"),
    ],
)
def test_rows_are_found_inside_a_wrapper(cli, schema, example):
    answer = answering(schema.replace("LIST", ORDERS), "example: " + example.replace("ROWS", ROWS))
    drafted = Drafted(cli, f"paths:\n  /orders: {{get: {{{answer}}}}}\n{COMPONENTS}")
    assert [row["total"] for row in drafted.call("list_orders")] == [5, 9]


@pytest.mark.parametrize(
    ("path", "fields", "key"),
    [
        ("/Calls/{Sid}.json", ["account_sid", "sid"], "sid"),
        ("/orders/{orderId}", ["SellerOrderId2", "AmazonOrderId"], "AmazonOrderId"),
        ("/orders/{id}", ["user_id", "order_id"], "order_id"),
        ("/paymentLinks/{linkId}", ["id", "url"], "id"),
        ("/users/{login}", ["id", "login"], "login"),
        ("/repos/{owner}/{repo}", ["owner", "repo"], "repo"),
    ],
)
def test_the_key_is_the_field_that_the_path_names(cli, path, fields, key):
    row = "{properties: {" + ", ".join(f"{name}: {{type: string}}" for name in fields) + "}}"
    wrapped = f"{{properties: {{data: {row}}}}}"
    [table] = Drafted(cli, f"paths:\n  '{path}': {{get: {{{answering(wrapped)}}}}}\n").tables.values()
    assert (table.key, set(table.rows[0])) == (key, set(fields))


def test_a_nested_row_is_reached_only_through_its_own_parent(cli):
    thing = "{properties: {id: {type: string}}}"
    users = answering(f"{{type: array, items: {thing}}}", "example: [{id: ann}, {id: bob}]")
    spec = f"""
paths:
  /users: {{get: {{{users}}}}}
  /users/{{id}}/cards: {{get: {{}}, post: {{}}}}
  /users/{{id}}/cards/{{cardId}}: {{get: {{{answering(thing, "example: {id: c1}")}}}}}
  /users/{{id}}/profile:
    get: {{{answering("{properties: {bio: {type: string}}}", "example: {bio: Hi}")}}}
    put: {{operationId: editProfile, requestBody: {json_of("{properties: {bio: {type: string}}}")}}}
  /transfers: {{post: {{requestBody: {json_of("{properties: {card_id: {type: string}}}")}}}}}
"""
    drafted = Drafted(cli, spec)
    assert drafted.call("get_card", id="ann", cardId="c1") == {"id": "c1", "user_id": "ann"}
    assert drafted.refusal("get_card", id="bob", cardId="c1") == "Card c1 was not found."
    assert drafted.refusal("create_card", id="eve") == "User eve was not found."
    drafted.call("create_card", id="bob")
    assert drafted.call("list_cards", id="bob") == [{"id": "cards-2", "user_id": "bob"}]
    assert drafted.call("edit_profile", id="ann", bio="Yo") == {"user_id": "ann", "bio": "Yo"}
    assert drafted.refusal("create_transfer", card_id="c9") == "Card c9 was not found."


def test_a_table_with_no_example_gets_a_row_that_is_noted_as_made_up(cli):
    drafted = Drafted(cli, f"paths:\n  /orders/{{id}}: {{get: {{{answering(ORDER)}}}}}\n{COMPONENTS}")
    assert drafted.call("get_order", id=1)["status"] == "open"
    assert "no whole row of orders, so one is made up" in " ".join(drafted.notes("get_order").split())


def test_a_post_that_only_asks_a_question_answers_with_its_example(cli):
    answer = answering("{properties: {rate: {type: number}}}", "example: {rate: 4}")
    body = json_of("{properties: {zip: {type: string}}}")
    drafted = Drafted(cli, f"paths:\n  /rates: {{post: {{requestBody: {body}, {answer}}}}}\n")
    assert (drafted.call("post_rates", zip="1"), list(drafted.tables)) == ({"rate": 4}, ["actions"])


def _item(path, example):
    return (
        f"  {path}: {{get: {{{answering('{properties: {id: {type: string}}}', f'example: {example}')}}}}}\n"
    )


def test_a_param_that_may_name_a_row_gets_a_check_or_else_a_note(cli):
    names = ("movieId", "busId", "filmId", "primaryGuestId")
    fields = ", ".join(f"{name}: {{type: string}}" for name in names) + ", guestIds: {type: array}"
    paths = ("/movies/{id}", "/buses/{id}", "/catalog/{filmId}", "/guests/{id}")
    spec = "paths:\n" + "".join(_item(path, "{id: a}") for path in paths)
    drafted = Drafted(
        cli, spec + f"  /rentals: {{post: {{requestBody: {json_of(f'{{properties: {{{fields}}}}}')}}}}}"
    )
    assert {"get_movie", "get_bus"} <= drafted.tools.keys()
    for name in names[:3]:
        assert drafted.refusal("create_rental", **{name: "b"}).endswith(" b was not found.")
    assert "primaryGuestId, guestIds may refer to guests" in drafted.notes("create_rental")


@pytest.mark.parametrize(
    ("operation", "note"),
    [
        ("summary: Cancel an order", "If the API sets status to cancelled"),
        ("responses: {4XX: {description: It has shipped}}", "refuse with 4XX (It has shipped)"),
        ("description: A fee of $5 applies.", "side effect"),
        ("description: The stock is freed.", "side effect"),
        ("description: It archives the order.", "side effect"),
        ("description: A shipped order cannot be removed.", "restriction"),
    ],
)
def test_a_delete_that_may_do_something_else_is_pending(cli, operation, note):
    drafted = Drafted(cli, orders().replace("delete: {}", f"delete: {{{operation}}}"))
    assert note in drafted.notes("delete_order")


def test_an_only_response_named_default_is_the_answer(cli):
    drafted = Drafted(cli, "paths:\n" + _item("/rooms/{id}", "{id: r1}").replace("200", "default"))
    assert drafted.call("get_room", id="r1") == {"id": "r1"}


def test_a_bare_code_keeps_its_spelling(cli):
    drafted = Drafted(cli, "paths:\n" + _item("/zips/{id}", "{id: 01234, fee: 1.10}"))
    assert drafted.call("get_zip", id="01234") == {"id": "01234", "fee": 1.1}


def test_bare_values_of_a_string_keep_their_spelling_and_a_param_with_no_type_is_noted(cli):
    drafted = Drafted(cli, posting("{properties: {release: {type: string, enum: [1.10, 1.1]}, extra: {}}}"))
    assert drafted.tools["create_note"].params["release"].enum == ("1.10", "1.1")
    assert "extra: The spec gives no type" in drafted.notes("create_note")


def test_a_key_inside_an_object_is_checked_and_one_inside_a_list_is_noted(cli):
    line = "{properties: {petId: {type: string}}}"
    body = json_of(f"{{properties: {{visit: {line}, lines: {{items: {line}}}}}}}")
    spec = "paths:\n" + _item("/pets/{id}", "{id: a}") + f"  /bills: {{post: {{requestBody: {body}}}}}"
    drafted = Drafted(cli, spec)
    assert drafted.refusal("create_bill", visit={"petId": "b"}) == "Pet b was not found."
    assert drafted.call("create_bill", visit={"petId": "a"})["visit"] == {"petId": "a"}
    assert drafted.call("create_bill")["id"] == "bills-2"
    assert "lines.petId may refer to pets" in drafted.notes("create_bill")


@pytest.mark.parametrize(
    ("owner", "note"), [("a", ""), ("b", "Rows of pets have ownerId b, which owners lacks.")]
)
def test_an_example_that_names_a_missing_row_is_noted(cli, owner, note):
    spec = "paths:\n" + _item("/owners/{id}", "{id: a}") + _item("/pets/{id}", f"{{id: p, ownerId: {owner}}}")
    assert Drafted(cli, spec).notes("get_pet") == note


def test_an_action_that_takes_its_key_in_the_body_reaches_a_new_row(cli):
    put = f"  /orders:\n    put: {{operationId: saveOrder, requestBody: {json_of(ORDER)}}}\n"
    drafted = Drafted(cli, orders().replace("  /orders:\n", put))
    key = drafted.call("create_order", total=1)["id"]
    drafted.call("save_order", id=key, total=7)
    assert drafted.call("get_order", orderId=key)["total"] == 7


def test_a_key_inside_an_object_gets_no_check_unless_it_names_its_table(cli):
    body = json_of("{properties: {order: {properties: {bankRef: {type: string}}}}}")
    spec = (
        "paths:\n" + _item("/payments/{bankRef}", "{id: a}") + f"  /bills: {{post: {{requestBody: {body}}}}}"
    )
    drafted = Drafted(cli, spec)
    assert drafted.call("create_bill", order={"bankRef": "b"})["order"] == {"bankRef": "b"}
    assert "order.bankRef may refer to payments" in drafted.notes("create_bill")


def test_a_made_up_row_names_rows_that_exist_and_a_listed_table_can_be_referred_to(cli):
    berth, stay = (f"{{properties: {{{fields}}}}}" for fields in ("berthId: {}", "stayId: {}, berthId: {}"))
    drafted = Drafted(
        cli,
        "paths:\n"
        f"  /berths: {{get: {{{answering(f'{{type: array, items: {berth}}}')}}}}}\n"
        f"  /stays: {{post: {{requestBody: {json_of(berth)}, {answering(stay)}}}}}\n"
        f"  '/stays/{{stayId}}': {{get: {{{answering(stay)}}}}}\n",
    )

    assert drafted.call("get_stay", stayId="stays-1")["berthId"] == "berths-1"
    assert drafted.refusal("create_stay", berthId="none") == "Berth none was not found."


def test_a_made_up_row_belongs_to_its_parent_though_the_parent_names_it(cli):
    guest = answering("{properties: {guestId: {}, cardId: {}}}")
    card = answering("{properties: {cardId: {}}}")
    paths = {"/guests/{guestId}": guest, "/guests/{guestId}/cards/{cardId}": card}
    drafted = Drafted(cli, "paths:" + "".join(f"\n  '{at}': {{get: {{{got}}}}}" for at, got in paths.items()))

    named = drafted.call("get_guest", guestId="guests-1")
    assert drafted.call("get_card", **named) == {"guestId": "guests-1", "cardId": "cards-1"}
