"""In the styles of well-known APIs, a tool either answers rightly or has a note."""

import pytest

from tests.drafting.openapi.drafted import Drafted, answering, json_of

ROW = "{$ref: '#/components/schemas/Row'}"
ROWS = f"{{type: array, items: {ROW}}}"
COMPONENTS = """
components:
  schemas:
    Row: {properties: {id: {type: string}, name: {type: string}}, example: {id: r1, name: Ann}}
    Note: {properties: {id: {type: string}, text: {type: string}}, example: {id: n1, text: Hello}}
"""
NOTE = ROW.replace("Row", "Note")
GET = f"get: {{{answering(ROW)}}}"


def post(schema=ROW, fields="name: {type: string}", more=""):
    return f"post: {{{more}requestBody: {json_of(f'{{properties: {{{fields}}}}}')}, {answering(schema)}}}"


def spec(paths, more=""):
    return (
        "paths:\n" + "".join(f'  "{path}": {{{item}}}\n' for path, item in paths.items()) + COMPONENTS + more
    )


def listing(*params, answer=ROWS):
    written = ", ".join(f"{{in: query, name: {each}}}" for each in params)
    return spec({"/users": f"get: {{parameters: [{written}], {answering(answer)}}}, {post()}"})


def test_a_param_that_is_named_for_its_table_is_the_id(served):
    charge = post(NOTE, "text: {type: string}, customer: {type: string}")
    _, client = served(spec({"/customers": post(), "/customers/{customer}": GET, "/charges": charge}))
    made = client.post("/customers", json={"name": "Bo"}).json()
    assert client.get(f"/customers/{made['id']}").json() == {"id": "customers-2", "name": "Bo"}
    statuses = [client.post("/charges", json={"customer": key}).status_code for key in ("r1", "r9")]
    assert statuses == [200, 404]


def test_a_row_cannot_be_reached_through_an_owner_that_is_not_its_own(served):
    paths = {
        "/users/{user}/orders/{id}": GET,
        "/users/{owner}/orders/{id}/notes": post(NOTE, "text: {type: string}"),
    }
    drafted, client = served(spec(paths))
    statuses = [
        client.post(f"/users/{who}/orders/r1/notes", json={}).status_code for who in ("user-1", "other")
    ]
    assert (statuses, drafted.data["self_check"]["failed"]) == ([200, 404], 0)


def test_a_row_is_found_at_a_path_that_leaves_its_parent_out(served):
    paths = {"/repos/{repo}/issues/{n}/comments": post(), "/repos/{repo}/issues/comments/{id}": GET}
    _, client = served(spec(paths))
    made = client.post("/repos/repo-1/issues/n-1/comments", json={"name": "Bo"}).json()
    assert client.get(f"/repos/repo-1/issues/comments/{made['id']}").json() == made


@pytest.mark.parametrize(
    ("path", "item", "said"),
    [
        ("/users/{id}/link", f"get: {{{answering(NOTE)}}}", "No tool adds to user_link"),
        (
            "/users/{id}/link",
            f"get: {{{answering(ROWS.replace('Row', 'Note'))}}}",
            "No tool adds to user_link",
        ),
        (
            "/users/{id}/history",
            f"get: {{{answering(ROWS.replace('Row', 'Note'))}}}",
            "when a row of users changes",
        ),
        ("/me", f"{GET}, {post().replace('post', 'patch')}", "the same rows in me and users"),
        (
            "/notes/{id}",
            f"get: {{description: 'Gets it (if it is public).', {answering(NOTE)}}}",
            "if it is public",
        ),
        ("/notes", post(NOTE, "text: {type: string, description: Must be unique.}"), "text must be unique"),
    ],
)
def test_what_the_api_does_beyond_its_tables_is_noted(cli, path, item, said):
    drafted = Drafted(cli, spec({"/users": post(), "/users/{id}": GET, path: item}))
    assert said in drafted.notes(list(drafted.tools)[-1])


def test_an_id_beside_the_key_is_noted_since_a_new_row_lacks_it(cli):
    drafted = Drafted(cli, spec({"/users": post(), "/users/{name}": GET}))
    assert "also has id" in drafted.notes("create_user")


@pytest.mark.parametrize(
    ("param", "pages"),
    [
        ("startIndex, description: The 1-based index., schema: {type: integer}", (1, 2)),
        ("offset, schema: {type: integer, minimum: 1}", (1, 2)),
        ("offset, schema: {type: integer}", (0, 1)),
        ("page, description: Zero-based page index., schema: {type: integer}", (0, 1)),
    ],
)
def test_pages_are_counted_and_sized_as_the_spec_says(served, param, pages):
    drafted, client = served(listing(param, "limit, description: Defaults to 1., schema: {type: integer}"))
    client.post("/users", json={"name": "Bo"})
    found = [client.get("/users", params={param.partition(",")[0]: each}).json() for each in pages]
    assert [[row["name"] for row in page] for page in found] == [["Ann"], ["Bo"]]
    assert drafted.notes("list_users") == ""


def test_a_page_has_its_own_count_and_no_flag_of_unknown_meaning(served):
    beside = "count: {type: integer}, total: {type: integer}, first: {type: boolean}"
    _, client = served(
        listing("limit, schema: {type: integer}", answer=f"{{properties: {{data: {ROWS}, {beside}}}}}")
    )
    client.post("/users", json={"name": "Bo"})
    assert client.get("/users?limit=1").json() == {
        "data": [{"id": "r1", "name": "Ann"}],
        "count": 1,
        "total": 2,
    }


@pytest.mark.parametrize(
    "said", ["Exclude this name.", "Names that start with this.", "Only those after it."]
)
def test_a_filter_that_is_not_worded_as_equality_is_noted(cli, said):
    drafted = Drafted(cli, listing(f"name, description: {said}, schema: {{type: string}}"))
    assert "guessed" in drafted.notes("list_users")


@pytest.mark.parametrize("login", ["app-pass", "name"])
def test_the_query_param_of_a_security_scheme_is_taken_and_is_no_argument(served, login):
    scheme = f"  securitySchemes: {{own: {{type: apiKey, in: query, name: {login}}}}}\n"
    drafted, client = served(spec({"/users": post()}, scheme))
    assert client.post("/users", params={login: "dummy"}, json={"name": "Bo"}).json()["name"] == "Bo"
    assert list(drafted.episode.events[0].args.values()) == ["Bo"]


def test_a_login_of_the_query_is_no_argument_in_a_form(served):
    form = post(fields="name: {type: string}, token: {type: string}").replace(
        "json", "x-www-form-urlencoded", 1
    )
    get = f"get: {{parameters: [{{in: query, name: token}}, {{in: query, name: sig}}], {answering(ROWS)}}}"
    drafted, client = served(spec({"/users": f"{get}, {form}", "/users/{id}": GET}))
    assert client.post("/users", data={"name": "Bo", "token": "dummy"}).is_success
    assert (drafted.episode.events[0].args, drafted.tools["list_users"].params) == ({"name": "Bo"}, {})


def test_bounds_near_the_largest_number_are_drafted(cli):
    drafted = Drafted(cli, listing("limit, schema: {type: integer, minimum: 1.0e+308, maximum: 1.7e+308}"))
    assert "no small value fits limit" in drafted.notes("list_users")
