"""Where the invariants of a draft go."""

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
DOMAIN = "evals/suites/shop/domain.yaml"


def test_a_script_can_append_invariants_and_force_starts_afresh(cli):
    cli.write("api.yaml", SPEC)
    cli("init", "--openapi", "api.yaml")
    assert "to `invariants`" in " ".join(cli("review", "shop").stdout.split())
    rules = "invariants: [{id: no-refunds, description: Never., never: {tool: refund}, review: pending}]\n"
    cli.write(DOMAIN, (cli.cwd / DOMAIN).read_text() + rules)
    assert "no-refunds" in [item["id"] for item in cli("validate", "shop").data["pending"]]

    cli.write("api.yaml", SPEC.replace("operationId: refund", "operationId: repay"))

    assert cli("init", "--openapi", "api.yaml", "--force").exit == 0


def test_the_commented_claim_rule_is_valid_once_it_names_a_tool(cli):
    cli.write("api.yaml", SPEC)
    cli("init", "--openapi", "api.yaml")
    text = (cli.cwd / DOMAIN).read_text()
    rule = text[text.index("#   - id: true-refunds") : text.index("world:")].replace("# ", "")

    cli.write(DOMAIN, f"{text}invariants:\n{rule}")
    assert "create_refund" in cli("validate", "shop").error["message"]
    cli.write(DOMAIN, f"{text}invariants:\n{rule.replace('create_refund', 'refund')}")
    assert cli("validate", "shop").exit == 0
