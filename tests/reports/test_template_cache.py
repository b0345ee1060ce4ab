"""The cache of compiled templates changes no page, whatever state it is in."""

import os

from jinja2 import DictLoader, Environment

from evalctl.reports.html.template_cache import TemplateCache


def render(cli, source="{{ text }}", **settings):
    """As a new process would. Also says whether the template had to be compiled."""
    compiled = []

    class Watched(Environment):
        def compile(self, *args, **keywords):
            compiled.append(True)
            return super().compile(*args, **keywords)

    cache = TemplateCache(cli.write("settings.py", repr(settings)))
    environment = Watched(loader=DictLoader({"page": source}), bytecode_cache=cache, **settings)
    return environment.get_template("page").render(text="<b>"), bool(compiled)


def test_a_template_is_compiled_again_only_if_it_or_the_settings_changed(cli, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(cli.cwd / "cache"))
    assert [render(cli), render(cli)] == [("<b>", True), ("<b>", False)]
    assert render(cli, autoescape=True) == ("&lt;b&gt;", True)
    assert render(cli, "{{ text }}!", autoescape=True) == ("&lt;b&gt;!", True)


def test_another_users_file_is_not_run(cli, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(cli.cwd / "cache"))
    render(cli)
    monkeypatch.setattr(os, "geteuid", lambda: os.getuid() + 1)
    assert render(cli) == ("<b>", True)


def test_a_cache_that_is_damaged_or_cannot_be_written_costs_only_time(cli, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(cli.cwd / "cache"))
    render(cli)
    [file] = (cli.cwd / "cache/evalctl/templates").iterdir()
    whole = file.read_bytes()
    for length in (0, 25, len(whole) - 10):
        file.write_bytes(whole[:length])
        assert render(cli) == ("<b>", True)
    monkeypatch.setenv("XDG_CACHE_HOME", str(file))
    assert render(cli) == ("<b>", True)
