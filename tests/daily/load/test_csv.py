"""CSV as spreadsheets and partners save it."""

import gzip
from datetime import date
from random import Random

import pyarrow as pa
import pytest

from tests.daily.load.support import as_csv, load, put, refusal, types
from tests.daily.rows.support import post

CLEAN = 'id,name,price,day\n1,"Smith, Jo",1.5,2024-02-01\n2,Zoë,,2024-12-31\n3,"a ""b""; c",20,\n'
ROWS = [(1, "Smith, Jo", 1.5, date(2024, 2, 1)), (2, "Zoë", None, date(2024, 12, 31)), (3, 'a "b"; c', 20.0, None)]
SEMICOLONS = 'id;name;price;day\n1;Smith, Jo;1.5;2024-02-01\n2;Zoë;;2024-12-31\n3;"a ""b""; c";20;\n'
QUOTED = '"id","name","price","day"\n"1","Smith, Jo","1.5","2024-02-01"\n"2","Zoë","","2024-12-31"\n'
VARIANTS = {
    "clean": CLEAN,
    "semicolons": SEMICOLONS,
    "tabs": 'id\tname\tprice\tday\n1\tSmith, Jo\t1.5\t2024-02-01\n2\tZoë\t\t2024-12-31\n3\t"a ""b""; c"\t20\t\n',
    "sep_line": "sep=;\r\n" + SEMICOLONS,
    "byte_order_mark": "\ufeff" + CLEAN,
    "mark_and_quotes": "\ufeff" + QUOTED + '"3","a ""b""; c","20",""\n',
    "utf16": CLEAN.encode("utf-16"),
    "utf16_big_endian": ("\ufeff" + CLEAN).encode("utf-16-be"),
    "title": "Sales\n" + CLEAN,
    "padded_titles": "Sales report,,,\nAs of: 2024-12-31,,,\n,,,\n" + CLEAN,
    "title_with_comma": "Sales, all regions\n\n" + SEMICOLONS,
    "case_and_blanks": CLEAN.replace("id,name,price", "id, NAME ,Price\u00a0"),
    "spaces": 'id, name, price, day\n1, "Smith, Jo", 1.5, 2024-02-01\n2, Zoë, , 2024-12-31\n3, "a ""b""; c", 20, \n',
    "blank_lines": "\n" + CLEAN.replace("\n", "\n\n"),
    "separator_rows": CLEAN.replace("\n2", "\n,,,\n  \n2") + ",,,\n",
    "crlf": CLEAN.replace("\n", "\r\n"),
    "mixed_endings": CLEAN.replace("\n", "\r\n", 2),
    "cr": CLEAN.replace("\n", "\r"),
    "no_last_newline": CLEAN.rstrip(),
    "trailing_columns": CLEAN.replace("\n", ",,\n"),
    "gzip": gzip.compress(CLEAN[:30].encode()) + gzip.compress(CLEAN[30:].encode()),
    "zstd": pa.compress(CLEAN.encode(), "zstd", asbytes=True),
}


def test_every_variant_gives_the_same_rows_in_a_new_table_and_in_an_old_one(shared_lake, table):
    lake = shared_lake
    for name, contents in VARIANTS.items():
        put(lake, f"{table}/variant={name}/data", contents)
    put(lake, f"{table}/variant=empty/data", "")
    put(lake, f"{table}/variant=header/data", "id,name,price,day\n")
    expected = sorted((name, *row) for name in VARIANTS for row in ROWS)
    for copies in (1, 2):
        result = load(lake, table, lake.inbox / table / "*/data", create=True, skip_loaded=False)
        assert (result["rows"], result["skipped_count"]) == (len(expected), 3)
        rows = lake.duck(f"SELECT variant, id, name, price, day FROM {table} ORDER BY 1, 2")
        assert rows == [row for row in expected for _ in range(copies)]
    assert list(types(lake, table).values()) == ["BIGINT", "VARCHAR", "DOUBLE", "DATE", "VARCHAR"]


@pytest.mark.parametrize(
    ("contents", "rows"),
    [
        ("a,b\n#1,x\n#2,y\n", [("#1", "x"), ("#2", "y")]),
        ("tags\na|b\nc|d\n", [("a|b",), ("c|d",)]),
        ('a,b\n5" pipe,x\n"two\nlines",""\n', [('5" pipe', "x"), ("two\nlines", "")]),
        (",a\n0,x\n", [(0, "x")]),
    ],
)
def test_no_row_is_taken_for_a_comment_or_a_title(shared_lake, table, contents, rows):
    post(shared_lake.tarn, table, contents, format="csv", create=True).ok()
    assert shared_lake.duck.rows(table) == rows


@pytest.mark.parametrize(
    ("contents", "words", "options", "row"),
    [
        ("a,d\nx,01/02/2024\n", 'line 2: column d: "01/02/2024"', {"date_format": "%d/%m/%Y"}, ("x", date(2024, 2, 1))),
        ("a;n\nx;1.234,5\n", 'line 2: column n: "1.234,5"', {"decimal_separator": ","}, ("x", 1234.5)),
        ("a,b\nx,Zoë\n".encode("cp1252"), "line 2: the text is not UTF-8", {"encoding": "windows-1252"}, ("x", "Zoë")),
        ("Who,,What\na,b,c\nx,y,1\n", "line 1: this may not be the header", {"skip_lines": 1}, ("x", "y", 1)),
        ("1,x\n", "line 1: this may be a header or a row", {"header": False}, (1, "x")),
    ],
)
def test_what_is_ambiguous_names_its_option(shared_lake, table, contents, words, options, row):
    path = put(shared_lake, f"{table}.csv", contents)
    error = refusal(shared_lake, table, path, create=True, skip_bad_rows=True)
    assert f"{path}, {words}" in error
    assert f"set {next(iter(options))}" in error
    load(shared_lake, table, path, create=True, **options)
    assert shared_lake.duck.rows(table) == [row]


@pytest.mark.parametrize(
    ("contents", "words"),
    [
        ('a,b\n1,"x\n2,y\n', "line 2: a quote is not closed"),
        ('a,b\n1,"x\n2,"y"\n', "line 2: a quote is not closed"),
        ("a,A\n1,2\n", "line 1: the header has the column A twice"),
        (gzip.compress(CLEAN.encode())[:-5], "gzip compression is damaged or cut short"),
        (b"PK\3\4workbook", "a workbook or a zip archive"),
        (CLEAN.encode("utf-16-le"), "set encoding"),
    ],
)
def test_a_file_whose_rows_cannot_be_told_is_refused_whole(shared_lake, table, contents, words):
    path = put(shared_lake, f"{table}.csv", contents)
    assert words in refusal(shared_lake, table, path, create=True, skip_bad_rows=True)


def test_options_say_what_cannot_be_seen(shared_lake, table):
    contents = "a:b\nskipped\nname:n\n:NA\nNA:2\n"
    post(shared_lake.tarn, table, contents, format="csv", create=True, skip_lines=2, delimiter=":", null_text="NA").ok()
    assert shared_lake.duck.rows(table) == [("", None), (None, 2)]


def test_files_without_rows_make_a_table_but_no_other_snapshot(shared_lake, table):
    lake = shared_lake
    assert load(lake, table, put(lake, f"{table}-0.csv", ""), create=True)["snapshot"] is None
    path = put(lake, f"{table}-1.csv", "a,b\n")
    assert load(lake, table, path, create=True)["snapshot"] == lake.head()
    assert load(lake, table, path)["snapshot"] is None
    assert load(lake, table, put(lake, f"{table}-1.csv", "a,b\nx,y\n"))["rows"] == 1


def test_a_large_file_with_lines_inside_quotes_gives_what_python_reads(shared_lake, table):
    """One odd value, anywhere, must be seen. The texts look like rows, wherever a part of the file begins."""
    lake, random = shared_lake, Random(1)
    rows = [
        [n, n / 8, "1,2.5,x,2024-01-01T00:00:00Z\n" * random.randrange(9) + '"', "2024-01-31T10:00:00Z"]
        for n in range(12_000)
    ]
    lake.duck(f"CREATE TABLE {table} (n INT, d DECIMAL(9,3), s VARCHAR, at_ TIMESTAMPTZ)")
    header = [["n", "d", "s", "at_"]]
    for column, text in enumerate(["1.5", "0.0001"]):
        position = random.randrange(6000, len(rows))
        odd = [*rows[position][:column], text, *rows[position][column + 1 :]]
        path = put(lake, f"{table}.csv", as_csv([*header, *rows[:position], odd, *rows[position:]]))
        line = as_csv(header + rows[:position]).count("\n") + 1
        assert f'line {line}: column {header[0][column]}: "{text}"' in refusal(lake, table, path)
    rows[7000][3] = "2024-01-31T12:00:00+02:00"
    load(lake, table, put(lake, f"{table}.csv", as_csv(header + rows)))
    assert lake.duck(f"SELECT n, d::DOUBLE, s, epoch(at_) FROM {table} ORDER BY n") == [
        (*row[:3], 1706695200) for row in rows
    ]


def test_plain_values_are_told_from_those_that_only_begin_so(shared_lake, table):
    pairs = {
        ("1", "-2"): "BIGINT",
        ("1", "01"): "VARCHAR",
        ("1", "2-3"): "VARCHAR",
        ("1", "-0.0"): "DOUBLE",
        ("0.5", "1.2.3"): "VARCHAR",
        ("0.5", "0.1234567890123456789"): "DECIMAL(38,19)",
        ("true", "FALSE"): "BOOLEAN",
        ("true", "truer"): "VARCHAR",
        ("2024-01-31", "2024-01-31 10:00:00.5"): "TIMESTAMP",
        ("2024-01-31", "2024-01-31 10:00:00.1234567"): "TIMESTAMP_NS",
        ("2024-01-31T10:00:00Z", "2024-01-31 10:00:00+00:30"): "TIMESTAMP WITH TIME ZONE",
    }
    names = [f"c{number}" for number in range(len(pairs))]
    load(shared_lake, table, put(shared_lake, f"{table}.csv", as_csv([names, *zip(*pairs, strict=True)])), create=True)
    assert list(types(shared_lake, table).values()) == list(pairs.values())
    last = ", ".join(f"'{text}'::{kind}::VARCHAR" for (_, text), kind in pairs.items())
    assert shared_lake.duck(f"SELECT COLUMNS(*)::VARCHAR FROM {table} WHERE rowid = 1") == shared_lake.duck(
        f"SELECT {last}"
    )


@pytest.mark.parametrize(
    ("contents", "words"),
    [("id,w\n,kg\n1,2\n2,3\n", "line 2: this row seems to give units"), ("id,w\n1,2\n2,3\nTotal,5\n\n", "totals")],
)
def test_units_and_totals_do_not_turn_a_new_table_into_text(shared_lake, table, contents, words):
    path = put(shared_lake, f"{table}.csv", contents)
    assert words in refusal(shared_lake, table, path, create=True)
    assert load(shared_lake, table, path, create=True, header=True)["rows"] == 3
