"""tables, describe, history, head and plan, for people and for scripts."""

import json
import re
import unicodedata

from tests.blackbox.support import append, create, insert
from tests.daily.cli.support import Cli, cells

HOSTILE = "a\x1b]0;title\x07\x1b[2J\x9b\r\nb\N{RIGHT-TO-LEFT OVERRIDE}\x7f"
SPELLED = r"a\x1b]0;title\x07\x1b[2J\u009b\r\nb\u202e\x7f"


def columns(**types):
    return [{"name": name, "type": kind} for name, kind in types.items()]


def make(lake, table, definition, *rows, **members):
    creation = {"op": "create_table", "table": table, "columns": definition}
    return lake.tarn.commit(creation, insert(table, *rows), **members).ok()["snapshot"]


def width(text):
    return sum(0 if unicodedata.combining(each) else 1 + (unicodedata.east_asian_width(each) == "W") for each in text)


def test_listings_have_all_their_pages(lake):
    cli, names = Cli(lake.tarn.url), [f"t{number:03}" for number in range(205)]
    lake.tarn.commit(*map(create, names)).ok()
    for number in range(205):
        lake.tarn.commit(insert("t204", [number])).ok()
    listed = cli.json("tables")
    assert [(each["name"], each["rows"]) for each in listed] == [(name, 205 * (name == "t204")) for name in names]
    assert cells(cli("tables", "--snapshot", "11"))[-1] == ["main.t204", "10", "0", "0", "B"]
    history = cells(cli("history", "t204"))[1:]
    assert [row[3:6] for row in history] == [["1", "0", str(rows)] for rows in range(205, 0, -1)] + [["0", "0", "0"]]
    assert [each["id"] for each in cli.json("history")] == list(range(206, -1, -1))
    assert [each["counts"]["rows_added"] for each in cli.json("history", "t204", "-n", "2")] == [1, 1]
    assert "insert main.t204" in cli("history", "-n", "1")


def test_every_way_to_travel_in_time(shared_lake, cli, table):
    first = make(shared_lake, table, columns(x="int64"), [1])
    cli("tag", "create", table)
    shared_lake.tarn.commit({"op": "add_column", "table": table, "column": "late", "type": "date"}).ok()
    shared_lake.tarn.commit(insert(table, [2, None])).ok()
    assert "late" in cli("describe", table)
    for flags in [("--snapshot", str(first["id"])), ("--tag", table), ("--timestamp", first["time"])]:
        assert cli("head", table, *flags).split() == ["x", "1"]
        assert "late" not in cli("describe", table, *flags)
        assert cli.json("plan", table, *flags)["snapshot"] == first
        assert [each["id"] for each in cli.json("history", table, *flags)] == [first["id"]]


def test_a_plan_lists_the_files_that_may_match(shared_lake, cli, table):
    files = [shared_lake.write(f"{table}-{start}", range(start, start + 10)) for start in (0, 10, 20)]
    shared_lake.tarn.commit(create(table), append(table, *files)).ok()
    shown = cli("plan", table, "--filter", "x >= 10 AND x < 15")
    assert re.findall(rf"{table}-\d+", shown) == [f"{table}-10"]
    assert "1 of 3 files (10 rows" in shown
    assert cli("head", table, "--filter", "x > 27", "--format", "csv").split() == ["x", "28", "29"]


def test_numbers_keep_every_digit(shared_lake, cli, table):
    row = {"a": str(2**63 - 1), "b": str(2**64 - 1), "c": "12345678901234567890.123456789012345678", "d": 0.1}
    make(shared_lake, table, columns(a="int64", b="uint64", c="decimal(38,18)", d="float64"), row)
    assert cells(cli("head", table))[1] == [str(value) for value in row.values()]
    assert cli.json("head", table)["rows"] == [row]


def test_wide_and_combining_characters_are_aligned(shared_lake, cli, table):
    words = ["日本語", "e\N{COMBINING ACUTE ACCENT}", "plain", "🙂"]
    make(shared_lake, table, columns(語="varchar", n="int32"), *([word, 10**size] for size, word in enumerate(words)))
    lines = cli.screen("head", table).splitlines()
    assert [line.split()[0] for line in lines] == ["語", *words]
    assert {width(line) for line in lines} == {len("日本語") * 2 + 2 + 4}


def test_rows_that_are_too_wide_for_the_terminal_are_shortened_or_stacked_but_whole_in_a_pipe(shared_lake, cli, table):
    make(shared_lake, table, columns(a="varchar", b="varchar"), ["x" * 300, None])
    assert cells(cli.screen("head", table, columns=60))[1] == ["x" * 39 + "…", "NULL"]
    assert cells(cli.screen("head", table, columns=30)) == [["a", "x" * 300], ["b", "NULL"]]
    assert cells(cli("head", table))[1] == ["x" * 300, "NULL"]


def test_no_control_character_of_a_user_reaches_the_terminal(shared_lake, cli):
    name = f'"{HOSTILE}"'
    make(shared_lake, name, [{"name": HOSTILE, "type": "varchar", "comment": HOSTILE}], [HOSTILE], message=HOSTILE)
    for command in [["tables"], ["describe", name], ["history"], ["history", name], ["head", name]]:
        assert SPELLED in cli.screen(*command, columns=400)
        as_json = cli.screen(*command, "--format", "json")
        assert json.dumps(HOSTILE)[1:-1] in json.dumps(json.loads(as_json))
        assert as_json.removesuffix("\n").isprintable()
    assert cli.screen("head", name, "--format", "csv").replace("\n", "").isprintable()
    assert SPELLED in cli.fails(1, "describe", f'"{HOSTILE}x"')
    assert SPELLED in cli.fails(2, "head", "t", "--limit", HOSTILE)
