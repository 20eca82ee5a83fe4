"""Writes each fuzz target's seeds into FOLDER/TARGET/, and a dictionary of their words into FOLDER/TARGET.dict."""

import re
import sys
from pathlib import Path

from . import iceberg_seeds, parquet_seeds, row_seeds, text_seeds

SOURCE = Path(__file__).parents[2] / "src"
# The sources whose short string literals are the words that a target's parser knows.
VOCABULARY = {
    "parquet": ["parquet/footer.c", "parquet/geoparquet.c", "parquet/path.c", "parquet/schema.c"],
    "deletes": ["parquet/read/position_deletes.c"],
    "manifest": ["manifest/avro_*.c", "manifest/foreign_spec.c", "manifest/reader.c"],
    "filter": ["filter/**/*.c", "value/type*.c"],
    "value": ["value/*.c"],
    "ndjson": ["json/scanner.c"],
    "load": ["load/input/csv_*.c"],
    "arrow": ["rows/arrow/schema.c"],
    "request": [
        "api/codec/*.c",
        "api/commit/**/*.c",
        "lake/commit/sql_text.c",
        "lake/option_values.c",
        "value/type*.c",
    ],
}


def dictionary(target: str, seeds: list[bytes]) -> str:
    sources = b"".join(path.read_bytes() for pattern in VOCABULARY[target] for path in SOURCE.glob(pattern))
    words = set(re.findall(rb'"([^"\\%\n]{1,32})"', re.sub(rb"#include.*|'\\?.'", b"", sources)))
    if target not in ("parquet", "deletes", "arrow"):
        words.update(re.findall(rb"[\w.+-]{2,40}", b" ".join(seeds)))
    return "".join('"' + "".join(f"\\x{byte:02x}" for byte in word) + '"\n' for word in sorted(words))


def main(folder: Path) -> None:
    targets = {
        "parquet": list(parquet_seeds.seeds()),
        "deletes": list(iceberg_seeds.delete_seeds()),
        "manifest": list(iceberg_seeds.manifest_seeds()),
        "filter": [text.encode() for text in text_seeds.filter_seeds()],
        "value": list(text_seeds.value_seeds()),
        "request": [text.encode() for text in text_seeds.request_seeds()],
        "ndjson": list(row_seeds.ndjson_seeds()),
        "load": [*row_seeds.csv_seeds(), *row_seeds.ndjson_seeds()],
        "arrow": list(row_seeds.arrow_seeds()),
    }
    for target, seeds in targets.items():
        (folder / target).mkdir(parents=True)
        for number, seed in enumerate(seeds):
            (folder / target / f"{number:03}").write_bytes(seed)
        (folder / f"{target}.dict").write_text(dictionary(target, seeds))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
