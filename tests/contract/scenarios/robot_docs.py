def installing_skills(cli, monkeypatch):
    cli.write(".claude/agents/failure-triager.md", "Mine.")
    cli("robot-docs", "install")
    cli.write("blocked/skills", "")
    cli("robot-docs", "install", "blocked")
