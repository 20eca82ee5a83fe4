"""The list of tables, and a table's own page."""

from playwright.sync_api import expect

from tests.blackbox.support import append, create, imaginary


def test_a_table_shows_its_live_rows_size_files_and_backlog(console, lake):
    lake.duck("""
        CREATE SCHEMA sales; CREATE TABLE sales.orders AS FROM range(2000); CREATE TABLE other (x INT);
        DELETE FROM sales.orders WHERE range < 500; DELETE FROM sales.orders WHERE range = 600;
        INSERT INTO sales.orders VALUES (1), (2)""")
    size = lake.scan("sales.orders")["summary"]["bytes_planned"]
    page = console.open(lake.tarn)
    assert console.rows("Tables") == [
        ["main", "other", "0", "0 B", "0", "none"],
        ["sales", "orders", "1,501", f"{round(size / 1024, 1):g} KiB", "1", "2 rows, 1 delete"],
    ]
    page.get_by_label("Schema").select_option("sales")
    page.reload()
    assert [row[1] for row in console.rows("Tables")] == ["orders"]
    page.get_by_label("Search").fill("nothing")
    expect(page.get_by_text("No table matches.")).to_be_visible()


def test_of_20000_tables_only_those_on_show_are_drawn_and_counted(console, lake):
    for first in range(0, 20_000, 5000):
        lake.tarn.commit(*(create(f"t{number}") for number in range(first, first + 5000))).ok()
    page = console.open(lake.tarn)
    assert [row[1] for row in console.rows("Tables")] == [f"t{number}" for number in range(50)]
    console.press("Next")
    expect(page.get_by_role("status")).to_have_text("20,000 tables, page 2 of 400")
    page.get_by_label("Search").fill("T19999")
    assert [row[1:3] for row in console.rows("Tables")] == [["t19999", "0"]]
    assert [sum(f"/default/{route}?" in url for url in console.requests) for route in ("tables", "counts")] == [2, 3]


def test_columns_come_with_their_history(console, lake):
    lake.duck("""
        CREATE TABLE t (a INT NOT NULL, gone STRUCT(g INT), s STRUCT(x INT));
        ALTER TABLE t ALTER a TYPE BIGINT; ALTER TABLE t RENAME a TO b; ALTER TABLE t DROP gone;
        ALTER TABLE t ADD s.y TEXT; ALTER TABLE t ADD l INT[]; ALTER TABLE t RENAME TO u""")
    console.open(lake.tarn, "table", "u")
    assert console.rows("Column history") == [
        ["7", "Renamed the table from main.t to main.u"],
        ["6", "Added l as list"],
        ["5", "Added s.y as varchar"],
        ["4", "Dropped gone"],
        ["3", "Renamed a to b"],
        ["2", "Changed a from int32 to int64"],
        ["1", "Created the table"],
    ]
    assert console.rows("Columns")[:3] == [["b", "int64", "not null"], ["s", "struct", ""], ["s.x", "int32", ""]]
    page = console.open(lake.tarn, "table", "u", snapshot=1)
    expect(page.locator("h1")).to_have_text("main.t")
    assert console.rows("Columns")[0][:2] == ["a", "int32"]


def test_files_are_grouped_by_size_and_partition_and_growth_is_drawn(console, lake):
    lake.tarn.commit(create("t", partition_by=["x"])).ok()
    for name, (value, size) in enumerate([(10, 5000), (2, 16383), (2, 16384), (None, 70000)]):
        file = imaginary(f"f{name}", partition_values=[value], file_size_bytes=size, record_count=100)
        lake.tarn.commit(append("t", file)).ok()
    page = console.open(lake.tarn, "table", "t")
    assert [row[:2] for row in console.rows("File sizes")][1:4] == [
        ["4 KiB to 16 KiB", "2"],
        ["16 KiB to 64 KiB", "1"],
        ["64 KiB to 256 KiB", "1"],
    ]
    assert [row[:3] for row in console.rows("Partitions")] == [
        ["2", "2", "200"],
        ["10", "1", "100"],
        ["NULL", "1", "100"],
    ]
    lake.tarn.commit({"op": "set_partitioning", "table": "t", "partition_by": []}, append("t", imaginary("new"))).ok()
    console.open(lake.tarn, "table", "t")
    assert [row[0] for row in console.rows("Partitions")][2:] == ["NULL earlier keys", "In no partition"]
    console.open(lake.tarn, "table", "t", snapshot=5)
    chart = page.get_by_role("img", name="Rows: from 0 at snapshot 1 to 400 at snapshot 5")
    heights = chart.locator("circle").evaluate_all("points => points.map(point => point.cy.baseVal.value)")
    assert len(heights) == 5 and heights == sorted(set(heights), reverse=True)


def test_a_nested_schema_is_spelled_as_each_engine_takes_it(console, lake):
    schemas = ({"op": "create_schema", "schema": name} for name in ("a", "a.b"))
    lake.serve("--format-version", "1.1").commit(*schemas, create("a.b.t")).ok()
    page = console.open(lake.tarn, "table", "a.b.t")
    for language, name in (("Spark", "`a`.`b`.`t`"), ("Trino", '"a.b"."t"')):
        console.press(language)
        expect(page.get_by_label(f"{language} snippet")).to_contain_text(f"FROM lake.{name} LIMIT")
