"""Each of evalctl's own parsers, against another implementation or against what its input was built from."""

import calendar
import csv
import io
import json
import sqlite3
import string
import time
from contextlib import closing
from datetime import datetime
from urllib.parse import unquote

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from evalctl.domain.spec.tools import Param
from evalctl.domain.world.templates import Scope
from evalctl.domain.world.where import bind
from evalctl.files.formats.rows import parse_rows
from evalctl.models.reasoning import strip_reasoning
from evalctl.runs.names import case_folders, derived_id, is_safe_id, slug
from tests.support import workspace
from tests.support.seeded import seeded


def joined(pieces, most=6):
    return st.lists(st.sampled_from(pieces), max_size=most).map("".join)


CLOCK = (2024, 2, 28, 23, 30, 0)
SECONDS = {"d": 86400, "h": 3600, "m": 60}


@st.composite
def offsets(draw):
    name = draw(st.sampled_from(["today", "now"]))
    amount, unit = draw(st.integers(-9999, 9999)), draw(st.sampled_from("d" if name == "today" else "dhm"))
    moment = time.gmtime(calendar.timegm(CLOCK) + amount * SECONDS[unit])
    written = f"{name}{amount:+}{unit}" if amount else name
    return written, time.strftime("%Y-%m-%d" if name == "today" else "%Y-%m-%dT%H:%M", moment)


@seeded(60)
@given(st.data(), joined(["$", "${a}", "$today", "${", "}", "\\1", "é"]), st.integers(-(10**15), 10**15))
def test_a_template_gives_the_pieces_that_it_was_built_from(data, text, number):
    params = {"a": Param("string"), "n": Param("number"), "gone": Param("string"), "o": Param("object")}
    scope = Scope(datetime(*CLOCK), params, {"a": text, "n": float(number), "o": {"l": [0, {"t": text}]}})
    named = st.sampled_from([("a", text), ("n", str(number)), ("gone", ""), ("o.l.1.t", text)]) | offsets()
    literal = st.sampled_from(
        [" ", "$5", "$ ", "$$ ", "{a}", "}", "${} ", "${b}", " $a", "${n.0}", "${today+1h}"]
    )
    piece = named.map(lambda pair: (f"${{{pair[0]}}}", pair[1])) | literal.map(lambda same: (same, same))
    pieces = data.draw(st.lists(piece, max_size=5))
    written, wanted = ("".join(pair[side] for pair in pieces) for side in (0, 1))
    offset, moment = data.draw(offsets())
    filled = scope.value([written, "$gone", {"a": "$a", "n": "$n", "gone": "$gone"}, f"${offset}"])
    assert filled == [wanted, {"a": text, "n": number}, moment]


OPERANDS = {"n": st.integers(-4, 4).map(lambda n: n / 2 if n % 2 else n), "t": joined("aAb1é%", 3)}
ORDERS = {"$gt": ">", "$gte": ">=", "$lt": "<", "$lte": "<=", "$eq": "IS", "$ne": "IS NOT"}


@st.composite
def conditions(draw, field):
    """An operator, its operand, and the same in SQL."""
    name = draw(st.sampled_from([*ORDERS, "$in", "$nin", "$exists", "$contains", "$regex"]))
    one, several = draw(OPERANDS[field]), draw(st.lists(OPERANDS[field], min_size=1, max_size=3))
    if name in ORDERS:
        return name, one, f"{field} {ORDERS[name]} {one!r}"
    if name in ("$in", "$nin"):
        return name, several, f"({field} IN ({str(several)[1:-1]})) IS {'' if name == '$in' else 'NOT'} TRUE"
    if name == "$exists":
        return name, (wanted := draw(st.booleans())), f"({field} NOTNULL) = {wanted}"
    found = f"instr(lower(t), lower({one!r}))" if name == "$contains" else f"t GLOB '{one}*'"
    return name, one if name == "$contains" else f"^{one}", found if field == "t" else "FALSE"


@st.composite
def clauses(draw, depth=2):
    where, sql = {}, ["TRUE"]
    for field in draw(st.lists(st.sampled_from("nt"), unique=True, min_size=1)):
        drawn = draw(st.lists(conditions(field), min_size=1, max_size=2, unique_by=lambda each: each[0]))
        where[f"in.0.{field}"] = {name: operand for name, operand, _ in drawn}
        sql += [text for _, _, text in drawn]
    if depth and draw(st.booleans()):
        branches = draw(st.lists(clauses(depth - 1), min_size=1, max_size=2))
        where["$any"] = [branch for branch, _ in branches]
        sql.append(" OR ".join(text for _, text in branches))
    return where, "(" + " AND ".join(f"({text})" for text in sql) + ")"


ROWS = [(n, t) for n in (None, -2, -0.5, 0, 1.5, 2.0, 4) for t in (None, "", "a", "Ab", "b1", "aé%")]


@pytest.mark.slow
@seeded(60)
@given(clauses())
def test_a_where_clause_selects_the_rows_that_sqlite_does(clause):
    where, sql = clause
    with closing(sqlite3.connect(":memory:")) as database:
        database.execute("CREATE TABLE rows (n, t)")
        database.executemany("INSERT INTO rows VALUES (?, ?)", ROWS)
        wanted = database.execute(f"SELECT n, t FROM rows WHERE {sql} ORDER BY rowid").fetchall()
    bound = bind(where, Scope())
    assert [(n, t) for n, t in ROWS if bound.holds({"in": [{"n": n, "t": t}]})] == wanted


ids = (joined([*"aA.-/%@~ =é\u212ak'\n", "%2F", "..", "@1", "--", "x" * 120]) | st.text(max_size=4)).filter(
    bool
)


@seeded(5)
@example(["-a", "--json", "a b", "0"], 1)
@example([" ", "a"], 1)
@example(["\0", "a"], 1)
@given(st.lists(ids, min_size=1, max_size=4, unique=True), st.integers(1, 3))
def test_the_offered_commands_page_through_every_case_once(cli, names, limit):
    workspace.write_suite(cli, *(workspace.case(id=id, exit_code=0) for id in names))
    reply, seen = cli("plan", "s", "--limit", limit, "--json"), []
    if any(not id.strip() or "\0" in id for id in names):
        assert "No command line can name this id" in reply.error["message"]
        return
    for _ in names:
        seen += [case["id"] for case in reply.data["cases"]]
        if not reply.envelope["meta"]["pagination"]["has_more"]:
            break
        (onward,) = [command for command in reply.commands if "--cursor" in command]
        reply = cli.paste(onward)
    assert sorted(seen) == sorted(names)


@pytest.mark.slow
@seeded(100)
@given(st.lists(ids | st.just("\ud83d"), max_size=5, unique=True))
def test_each_id_has_a_folder_of_its_own_that_gives_it_back(names):
    folders = case_folders(names)
    assert len({folder.casefold() for folder in folders.values()}) == len(names)
    for id, folder in folders.items():
        assert set(folder) <= set(string.ascii_letters + string.digits + "._-%~")
        assert folder != "." and ".." not in folder and folder[0] != "-" and len(folder) <= 200
        is_cut = len(folder) == 200 and "~" in folder
        assert is_cut or unquote(folder, errors="surrogatepass") == id


@pytest.mark.slow
@seeded(100)
@given(ids | joined(["a", ".", "-", "x" * 79, "y" * 169]))
def test_a_run_id_is_safe_exactly_if_it_follows_the_rule_and_every_derived_one_does(text):
    def follows(id):
        letters = set(id) <= set(string.ascii_letters + string.digits + "._-")
        return letters and 0 < len(id) <= 200 and id[0] not in ".-" and ".." not in id

    assert is_safe_id(text) == follows(text)
    assert follows(slug(text)) and follows(derived_id(derived_id(text, "replay", 1), "regrade", 2))
    assert derived_id(text, "replay", 1) != derived_id(text, "replay", 2)


prose = joined(["Hi", " ", "\n", "3 < 4", "5 > 4", "<b>", "</b>", "<thinker>", "think", "analysis"], 3)
tags = st.sampled_from(["think", "thinking", "reasoning", "analysis"])


@st.composite
def thoughts(draw):
    """The start and the end of a block of reasoning, in which other tags mean nothing."""
    name, other = draw(st.lists(tags, min_size=2, max_size=2, unique=True))
    inner = draw(st.sampled_from(["", f"<{other}>", f"</{other}>"]))
    start = draw(st.sampled_from([name, name.upper(), f'{name} effort="low"']))
    return f"<{start}>SECRET{inner}{draw(prose)}SECRET", f"</{draw(st.sampled_from([name, name.title()]))}>"


@seeded(60)
@given(st.lists(st.tuples(prose, thoughts()), min_size=1, max_size=3), prose, st.booleans(), st.booleans())
def test_what_was_spoken_around_reasoning_is_all_that_is_left(turns, last, began_inside, cut_off):
    text = "".join(spoken + start + end for spoken, (start, end) in turns) + last
    text = "SECRET</think>" * began_inside + text + "<think>SECRET" * cut_off
    assert strip_reasoning(text) == ("".join(spoken for spoken, _ in turns) + last).strip()


cells = joined(["a", ",", ";", "\t", "|", '"', "\n", " ", "é", "1"], 4).map(lambda text: f"x{text}y")


@pytest.mark.slow
@seeded(60)
@given(
    st.lists(st.tuples(cells, st.integers(-999, 999), cells), min_size=1, max_size=3),
    st.sampled_from(",;\t|"),
)
def test_a_table_reads_as_what_was_written(rows, separator):
    file = io.StringIO()
    csv.writer(file, delimiter=separator, lineterminator="\n").writerows([("a", "n", "b"), *rows])
    wanted = [dict(zip("anb", row, strict=True)) for row in rows]
    assert parse_rows(file.getvalue(), "t.csv").rows == wanted
    assert parse_rows("\n\n".join(map(json.dumps, wanted)), "t.jsonl").rows == wanted
