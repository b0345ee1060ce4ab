from evalctl.domain.audit import examine
from evalctl.drafting import audit_fixes
from tests.audit.returns import SOUND, audit, domain, task
from tests.support.workspace import case, write_suite


def an_audit_that_passes_and_one_with_nothing_to_go_on(cli, monkeypatch):
    audit(cli, domain(task(SOUND)), "--fail-under", "100")
    audit(cli, domain(task(SOUND, reference=None)), "--fail-under", "100")
    cli("audit", "nowhere")


def an_audit_that_is_not_acknowledged(cli, monkeypatch):
    write_suite(cli, case(exact="x"))
    cli("audit", "s")


def a_domain_that_is_edited_while_fixes_are_made_for_it(cli, monkeypatch):
    def audit_and_edit(*given):
        cli.write("d/domain.yaml", "name: edited")
        return examine.audit(*given)

    monkeypatch.setattr(audit_fixes, "audit", audit_and_edit)
    audit(cli, domain(task(SOUND)), "--apply")
