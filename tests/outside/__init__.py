"""Checks on published files that are kept beside the repository, not in it."""

from tests.harness import REPOSITORY

DATA = (REPOSITORY.parent / "shared" / "data").resolve()
