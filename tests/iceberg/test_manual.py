"""The README's Iceberg client, and the commands of docs/users/iceberg.md."""

import json

from pyiceberg.table import StaticTable

from tests.blackbox.manual.examples import ADDRESS, FENCED, indented_blocks, read_page, run_shell
from tests.iceberg.reading import rows_of


def test_the_readmes_client_reads_the_readmes_table(lake, capsys):
    *_, commands = indented_blocks("README.md")
    run_shell(commands.replace(ADDRESS, lake.tarn.url))
    ((_, code, _),) = FENCED.findall(read_page("README.md"))
    exec(code.replace(ADDRESS, lake.tarn.url), {})
    assert "id: [[2]]" in capsys.readouterr().out


def test_the_pages_commands_judge_and_export_a_table(lake):
    lake.duck("CREATE TABLE trips AS SELECT 7 AS fare")
    commands = "\n".join(code for _, code, _ in FENCED.findall(read_page("docs/users/iceberg.md")))
    table, _, export = map(json.loads, run_shell(commands.replace(ADDRESS, lake.tarn.url)).splitlines())
    assert table["iceberg"] == {"servable": True, "copied_bytes": 0}
    assert rows_of(StaticTable.from_metadata(export["metadata_location"]).scan()) == [(7,)]
