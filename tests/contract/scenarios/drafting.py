from evalctl.drafting.edit import Draft


def _spec(cli):
    paths = "".join(f"  /things{n}/{{id}}: {{get: {{}}, head: {{}}}}\n" for n in range(41))
    return cli.write("spec.yaml", f"openapi: 3.0.0\npaths:\n{paths}")


def drafting_from_a_spec(cli, monkeypatch):
    for folder in ("d", "d", "spec.yaml/d"):
        cli("init", "--openapi", _spec(cli), "-o", folder)


def reviewing(cli, monkeypatch):
    cli("init", "--openapi", _spec(cli), "--include", "/things0", "-o", "d")
    first = cli("review", "d").data["pending"][0]["id"]
    cli("review", "d", "--accept", "all")
    commit = Draft.commit

    def after_someone_saves(draft):
        cli.write("d/domain.yaml", "# Saved from an editor.\n")
        commit(draft)

    monkeypatch.setattr(Draft, "commit", after_someone_saves)
    assert cli("review", "d", "--accept", first).exit == 5
