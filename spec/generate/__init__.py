"""Makes the vectors in spec/ from what DuckDB does. spec/README.md describes them."""

import json
import tempfile
from collections.abc import Callable
from pathlib import Path

from spec.generate.bounds import string_bounds
from spec.generate.definitions import option_values, partition_keys, sort_keys
from spec.generate.fields import field_matching
from spec.generate.lake import Case, Lake
from spec.generate.parquet_types import parquet_types
from spec.generate.partitions import partition_folders, partition_transforms

FOLDER = Path(__file__).parent.parent
RULES: dict[str, Callable[[Lake], list[Case]]] = {
    f"{make.__name__}.json": make
    for make in (
        field_matching,
        option_values,
        parquet_types,
        partition_folders,
        partition_keys,
        partition_transforms,
        sort_keys,
        string_bounds,
    )
}


def generate(name: str) -> str:
    """The text of one file of vectors: a JSON array with one case on each line."""
    with tempfile.TemporaryDirectory() as folder, Lake(Path(folder)) as lake:
        cases = RULES[name](lake)
    return "[\n" + ",\n".join(json.dumps(case, ensure_ascii=False) for case in cases) + "\n]\n"
