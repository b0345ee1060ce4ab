"""Draws what `serve` answers."""

from evalctl.payloads.running.serving import ServeData
from evalctl.reports.terminal.screen import QUIET, STRONG, Screen


def show_serving(screen: Screen, data: ServeData) -> None:
    screen.line("Serving ", (data.suite, STRONG), " into the run ", (data.run_id, STRONG), ". Ctrl-C stops.")
    screen.heading("For the agent")
    for label, url in (("REST", data.url), ("MCP", data.mcp_url), ("webhook", data.webhook_url)):
        screen.unwrapped(f"  {label:<9}{url}")
    screen.heading("For the caller", "Keep these from the agent.")
    session = data.session
    if session is None or session.brief is None:
        screen.unwrapped(f'  open     POST {data.control_url}/sessions {{"task": "ID"}}')
        return
    screen.unwrapped(f"  end      POST {data.control_url}/sessions/{session.session_id}/end")
    brief = session.brief
    facts = {"task": session.task, "brief": brief.instructions, "persona": brief.persona}
    facts |= {"opening": brief.opening or next(iter(brief.script), None), "now": session.now}
    screen.table([(f"{name:<7}", QUIET), text.strip()] for name, text in facts.items() if text)
