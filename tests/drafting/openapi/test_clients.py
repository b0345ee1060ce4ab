"""A served draft answers the requests of its API's own client as that API would."""

from pathlib import Path
from uuid import UUID

import pytest

from tests.drafting.openapi.drafted import Drafted, answering, json_of

SUBSCRIPTIONS, LEDGER = (Path(__file__).with_name(name) for name in ("subscriptions.yaml", "ledger.yaml"))
ACME = "0b6f0c1e-0000-4000-8000-000000000001"
TENANT = {"ledger-id": "dummy"}
USER = "{$ref: '#/components/schemas/User'}"
USERS = f"{{type: array, items: {USER}}}"
COMPONENTS = """
components:
  schemas:
    User:
      properties: {id: {type: string}, external_id: {type: string}, name: {type: string}}
      example: {id: u1, external_id: e1, name: Ann}
"""


def query(*params):
    return "parameters: [" + ", ".join(f"{{in: query, name: {each}}}" for each in params) + "]"


def test_a_patch_keeps_the_nested_fields_that_it_leaves_out(served):
    drafted, client = served(SUBSCRIPTIONS)
    client.patch("/v2/customers/cus_1", json={"address": {"city": "Waco"}})
    client.patch("/v2/customers/cus_1", json={"email": "a@example.org"})
    read = client.get("/v2/customers/cus_1").json()
    assert read["address"] == {"line1": "12 Elm St", "city": "Waco", "postal_code": "73301", "country": "US"}
    assert (read["email"], drafted.notes("update_customer")) == ("a@example.org", "")


def test_a_sum_that_the_api_keeps_in_another_row_is_noted(cli):
    drafted = Drafted(cli, SUBSCRIPTIONS)
    assert "credit_balance in customers" in drafted.notes("create_credit")
    assert "amount_refunded in invoices" in drafted.notes("create_refund")
    assert drafted.notes("escalate") == ""


def test_a_cursor_gives_the_next_page_newest_first_with_has_more(served):
    drafted, client = served(SUBSCRIPTIONS)
    with drafted.episode.world.transaction("event") as tables:
        for key, day in (("in_2", "2026-11-23"), ("in_3", "2026-09-23")):
            tables["invoices"].put(key, {"id": key, "customer_id": "cus_1", "created": day})
    pages = [client.get(f"/invoices?customer_id=cus_1{more}").json() for more in ("", "&starting_after=in_1")]
    shown = [([row["id"] for row in page["data"]], page["has_more"]) for page in pages]
    assert shown == [(["in_2", "in_1"], True), (["in_3"], False)]
    assert drafted.call("list_invoices", customer_id="cus_1") == pages[0]
    assert drafted.call("list_subscriptions", customer_id="cus_9") == {"data": [], "has_more": False}


def test_free_text_is_looked_for_in_the_fields_that_the_spec_names(cli):
    drafted = Drafted(cli, SUBSCRIPTIONS)
    found = [len(drafted.call("search_customers", q=text)["data"]) for text in ("silva ANA", "refunder")]
    assert (found, drafted.notes("search_customers")) == ([1, 0], "")


def test_a_get_whose_answer_wraps_a_list_gives_its_row_by_key_or_by_number(served):
    drafted, client = served(LEDGER, **TENANT)
    for name in (ACME, "P1"):
        [payee] = client.get(f"/Payees/{name}").json()["Payees"]
        assert (payee["Name"], payee["Active"]) == ("Acme", True)
    assert [client.get(f"/Payees/{name}").status_code for name in (ACME[:-1] + "2", "P2")] == [404, 404]
    assert [call.tool for call in drafted.episode.events] == ["get_payee", "get_payee_by_number"] * 2
    assert drafted.reply.data["pending_count"] == 0


def test_a_batch_is_created_updated_listed_and_deleted(served):
    _, client = served(LEDGER, **TENANT)
    ann, bo = client.put("/Payees", json={"Payees": [{"Name": "Ann"}, {"Name": "Bo"}]}).json()["Payees"]
    assert UUID(ann["PayeeID"]) != UUID(bo["PayeeID"])
    client.post("/Payees", json={"Payees": [{"PayeeID": bo["PayeeID"], "Active": False}, {"Name": "Cy"}]})

    def names(asked):
        return [payee["Name"] for payee in client.get(f"/Payees?{asked}").json()["Payees"]]

    assert names("Active=True") == ["Acme", "Ann", "Cy"]
    assert names(f"IDs={bo['PayeeID']},{ACME}") == ["Acme", "Bo"]
    assert names("page=2&pageSize=3") == ["Cy"]
    assert client.get("/Payees?pageSize=3").json()["pagination"] == {
        "page": 1,
        "pageCount": 2,
        "itemCount": 4,
    }
    assert client.delete(f"/Payees/{ACME}").json() == {"id": ACME, "deleted": True}


def test_a_row_that_was_read_can_be_sent_back_and_its_read_only_field_stays(served):
    _, client = served(LEDGER, **TENANT)
    body = client.get(f"/Payees/{ACME}").json() | {"pagination": {"page": 1}}
    body["Payees"][0] |= {"Revision": 9, "Terms": {"Days": 7}}
    [payee] = client.post(f"/Payees/{ACME}", json=body).json()["Payees"]
    assert (payee["Revision"], payee["Terms"]) == (4, {"Days": 7, "Basis": "invoice"})


def test_an_answer_has_no_field_that_the_draft_added_or_the_schema_forbids(served):
    _, client = served(LEDGER)
    assert client.get(f"/Payees/{ACME}/Remarks").json() == {"Remarks": [{"Text": "Pays late."}]}


def test_an_external_id_is_created_beside_a_route_that_finds_by_it(served):
    drafted, client = served(f"""
paths:
  /users: {{post: {{requestBody: {json_of(USER)}, {answering(USER)}}}}}
  /users/{{user_id}}: {{get: {{{answering(USER)}}}}}
  /users/find_by_external_id/{{external_id}}: {{get: {{{answering(USER)}}}}}
{COMPONENTS}""")
    created = client.post("/users", json={"external_id": "e2"}).json()
    assert (
        client.get("/users/find_by_external_id/e2").json()
        == created
        == {"id": "users-2", "external_id": "e2"}
    )
    assert client.get("/users/find_by_external_id/e3").status_code == 404
    assert (list(drafted.tables), drafted.reply.data["pending_count"]) == (["users"], 0)


@pytest.mark.parametrize(
    "paths",
    [
        ("/users.info", "/users.create", "/users.update", "/users.delete", "/users.list"),
        ("/users/get", "/users/add", "/users/edit", "/users/remove", "/users/list"),
        ("/getUser", "/createUser", "/updateUser", "/deleteUser", "/listUsers"),
    ],
)
def test_a_spec_in_the_style_of_rpc_finds_the_row_that_is_named(served, paths):
    info, create, update, delete, listing = paths
    one = answering(f"{{properties: {{ok: {{type: boolean}}, user: {USER}}}}}")
    drafted, client = served(f"""
paths:
  {info}: {{get: {{{query("id, schema: {type: string}")}, {one}}}}}
  {create}: {{post: {{requestBody: {json_of(USER)}, {one}}}}}
  {update}: {{post: {{requestBody: {json_of(USER)}, {one}}}}}
  {delete}: {{post: {{requestBody: {json_of("{properties: {id: {type: string}}}")}}}}}
  {listing}: {{get: {{{answering(f"{{properties: {{users: {USERS}}}}}")}}}}}
{COMPONENTS}""")
    assert client.get(f"{info}?id=NOPE").status_code == 404
    key = client.post(create, json={"name": "Bo"}).json()["user"]["id"]
    client.post(update, json={"id": key, "name": "Bob"})
    client.post(delete, json={"id": "u1"})
    assert client.get(f"{info}?id={key}").json() == {"user": {"id": key, "name": "Bob"}, "ok": True}
    assert client.get(listing).json() == {"users": [{"id": key, "name": "Bob"}]}
    assert drafted.data["self_check"] == {"passed": 5, "failed": 0}


def test_a_read_that_gives_one_row_whatever_is_asked_is_noted(cli):
    drafted = Drafted(
        cli, f"paths:\n  /users.peek: {{get: {{{query('who')}, {answering(USER)}}}}}\n{COMPONENTS}"
    )
    assert "ignores who" in drafted.notes("get_users_peek")
    assert "always the same" in drafted.notes("get_users_peek")


@pytest.mark.parametrize(
    ("params", "beside", "second", "first_says", "last_says"),
    [
        (["cursor"], "next_cursor: {type: string}", "cursor=u2", {"next_cursor": "u2"}, {}),
        (
            ["pageToken"],
            "next: {type: string, nullable: true}",
            "pageToken=u2",
            {"next": "u2"},
            {"next": None},
        ),
        (["page"], "next_page: {type: integer}", "page=2", {"next_page": 2}, {}),
        (
            ["skip"],
            "total: {type: integer}, skip: {type: integer}",
            "skip=2",
            {"total": 3, "skip": 0},
            {"total": 3, "skip": 2},
        ),
    ],
)
def test_each_style_of_paging_leads_to_the_last_page(served, params, beside, second, first_says, last_says):
    kinds = [
        f"{name}, schema: {{type: {'integer' if name in ('page', 'skip') else 'string'}}}" for name in params
    ]
    page = answering(f"{{properties: {{data: {USERS}, {beside}}}}}", "example: {data: [{id: u2}, {id: u3}]}")
    taken = query("limit, schema: {type: integer}", *kinds)
    drafted, client = served(f"paths:\n  /users: {{get: {{{taken}, {page}}}}}\n{COMPONENTS}")
    first, last = (client.get(f"/users?limit=2&{more}").json() for more in ("", second))
    assert [[row["id"] for row in each.pop("data")] for each in (first, last)] == [["u1", "u2"], ["u3"]]
    assert (first, last, drafted.notes("list_users")) == (first_says, last_says, "")


def test_a_link_to_the_next_page_is_noted(cli):
    page = answering(f"{{properties: {{data: {USERS}, next_url: {{type: string}}}}}}")
    spec = f"paths:\n  /users: {{get: {{{query('limit, schema: {type: integer}')}, {page}}}}}\n{COMPONENTS}"
    assert "leaves next_url empty" in Drafted(cli, spec).notes("list_users")


def test_a_list_takes_the_paging_that_its_answer_names_and_another_list_declares(served):
    way_on = "pages: {properties: {next: {nullable: true, properties: {starting_after: {type: string}}}}}"
    page = answering(
        f"{{properties: {{data: {USERS}, per_page: {{type: integer}}, {way_on}}}}}",
        "example: {data: [{id: u2}]}",
    )
    declared = query("per_page, schema: {type: integer}", "starting_after, schema: {type: string}")
    _, client = served(
        f"paths:\n  /users: {{get: {{{page}}}}}\n  /teams: {{get: {{{declared}}}}}\n{COMPONENTS}"
    )
    assert client.get("/users?per_page=1").json()["pages"] == {"next": {"starting_after": "u1"}}
    assert client.get("/users?per_page=1&starting_after=u1").json()["pages"] == {"next": None}


def test_a_sort_param_that_names_fields_sorts(served):
    params = query("sort, schema: {enum: [name, id]}", "order, schema: {enum: [asc, desc]}")
    rows = answering(USERS, "example: [{id: u2, name: Cy}, {id: u3, name: Bo}]")
    drafted, client = served(f"paths:\n  /users: {{get: {{{params}, {rows}}}}}\n{COMPONENTS}")
    assert [row["name"] for row in client.get("/users?sort=name&order=desc").json()] == ["Cy", "Bo", "Ann"]
    assert drafted.notes("list_users") == ""


def test_taking_a_row_out_of_a_group_does_not_delete_it(served):
    drafted, client = served(f"""
paths:
  /users/{{id}}: {{get: {{{answering(USER)}}}}}
  /teams/{{team}}/users/{{id}}: {{delete: {{operationId: deleteTeamUser, {answering(USER)}}}}}
{COMPONENTS}""")
    assert client.delete("/teams/a/users/u1").is_success
    assert client.get("/users/u1").is_success
    assert "does not say what this action changes" in drafted.notes("delete_team_user")


def test_a_write_is_noted_if_its_parent_holds_a_copy_of_the_row(cli):
    team = answering(f"{{properties: {{id: {{type: string}}, members: {USERS}}}}}")
    spec = f"""
paths:
  /teams/{{team}}: {{get: {{{team}}}}}
  /teams/{{team}}/users/{{id}}: {{get: {{{answering(USER)}}}, delete: {{}}}}
{COMPONENTS}"""
    assert "Rows of teams have a list members" in Drafted(cli, spec).notes("delete_user")


def test_an_update_that_may_name_its_row_in_two_ways_is_noted(cli):
    post = f"{{requestBody: {json_of(USER)}, {answering(USER)}}}"
    spec = f"paths:\n  /users.update: {{post: {post}}}\n{COMPONENTS}"
    assert "by id alone. The API may take external_id." in Drafted(cli, spec).notes("update_user")


def test_no_credential_is_an_argument_or_reaches_the_transcript(served):
    text = "schema: {type: string}"
    params = f"""[
      {{in: query, name: access_token, {text}}}, {{in: query, name: pass, {text}}},
      {{in: query, name: key, description: Your API key., {text}}},
      {{in: header, name: X-Auth-Token, required: true, {text}}},
      {{in: cookie, name: sid, required: true, {text}}},
      {{in: header, name: X-Authorizer-Id, required: true, {text}}}]"""
    body = """{properties: {client_secret: {type: string}, card_token: {type: string},
      hook: {properties: {url: {type: string}, apiKey: {type: string}}}}}"""
    drafted, client = served(f"""
paths: {{"/v1/{{api_key}}/refunds": {{post: {{parameters: {params}, requestBody: {json_of(body)}}}}}}}
components: {{securitySchemes: {{own: {{type: apiKey, in: query, name: pass}}}}}}
""")
    [tool] = drafted.tools.values()
    assert list(tool.params) == ["X_Authorizer_Id", "card_token", "hook"]
    sent = {"client_secret": "dummy", "card_token": "t", "hook": {"url": "u", "apiKey": "dummy"}}
    url = "/v1/dummy/refunds?access_token=dummy&pass=dummy&key=dummy"
    assert client.post(url, json=sent, headers={"X-Auth-Token": "dummy", "X-Authorizer-Id": "m7"}).is_success
    assert drafted.episode.events[0].args == {
        "X_Authorizer_Id": "m7",
        "card_token": "t",
        "hook": {"url": "u"},
    }
    assert client.post(url, json=sent).status_code == 400
