"""The committed vectors in spec/ are still what DuckDB gives. `make spec` writes them again."""

import pytest

from spec.generate import FOLDER, RULES, generate


@pytest.mark.parametrize("name", RULES)
def test_the_vectors_are_what_duckdb_gives(name):
    assert (FOLDER / name).read_text(encoding="utf-8").split("\n") == generate(name).split("\n")


def test_every_file_of_vectors_has_a_generator():
    assert {path.name for path in FOLDER.glob("*.json")} == set(RULES)
