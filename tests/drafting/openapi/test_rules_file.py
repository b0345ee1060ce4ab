"""The file for invariants that a draft starts with."""

SPEC = """
openapi: 3.1.0
info: {title: Shop, version: "1"}
paths:
  /refunds:
    post:
      operationId: refund
      description: A shipped order must not be refunded.
      responses: {"201": {description: Made.}}
"""
RULES = "evals/suites/shop/rules.yaml"


def test_rules_count_with_no_wiring_and_outlast_a_new_draft(cli):
    cli.write("api.yaml", SPEC)
    cli("init", "--openapi", "api.yaml")
    assert "invariant in rules.yaml" in cli("review", "shop").stdout
    rule = "- {id: no-refunds, description: Never., never: {tool: refund}, review: pending}\n"
    cli.write(RULES, (cli.cwd / RULES).read_text() + rule)

    cli("init", "--openapi", "api.yaml", "--force")

    assert "no-refunds" in [item["id"] for item in cli("validate", "shop").data["pending"]]
