"""The bounds that DuckDB stores for a file that holds one text or blob."""

from spec.generate.lake import CATALOG, Case, Lake, sql_value

LIMIT = 256
VALUES: dict[str, list[str]] = {
    "varchar": [
        "",
        "é日😀",
        "a" * LIMIT,
        "a" * (LIMIT + 1),
        "a" * 2 * LIMIT,
        "é" * (LIMIT // 2),
        # The limit falls after each byte of a character.
        *("a" * (LIMIT - inside) + "😀z" for inside in (1, 2, 3, 4)),
        "a" * (LIMIT - 1) + "éz",
        "a" + "日" * 100,
        "é" * 200,
        # The last byte that fits cannot be raised, or would leave UTF-8 if it were.
        "a" * (LIMIT - 2) + "\x7f" * 60,
        "a" * (LIMIT - 2) + "ÿ" * 40,
        "a" * (LIMIT - 3) + "\ud7ff" * 30,
        "a" * (LIMIT - 4) + "\U0010ffff" * 20,
        "\x7f" * 310,
        "\U0010ffff" * 80,
    ],
    "json": ['"' + "a" * 310 + '"'],
    "blob": ["", "00FF", "FF" * LIMIT, "00" * (LIMIT + 1), "7F" * 310, "01" * (LIMIT - 2) + "FF" * 60, "FF" * 310],
}


def string_bounds(lake: Lake) -> list[Case]:
    cases = []
    for type_name, values in VALUES.items():
        files = lake.write_files([f"x {type_name}"], ["n"], [sql_value(type_name, value) for value in values])
        for value, (file_id, _) in zip(values, files, strict=True):
            ((low, high),) = lake.sql(
                f"""SELECT min_value, max_value FROM {CATALOG}.ducklake_file_column_stats
                WHERE data_file_id = ? AND column_id = 2""",
                file_id,
            )
            cases.append({"type": type_name, "value": value, "min": low, "max": high})
    return cases
