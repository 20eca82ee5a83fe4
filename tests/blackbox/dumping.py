"""pg_dump and pg_restore, as docs/operators/recovery.md runs them."""

import subprocess
from pathlib import Path


def dump(database: str, file: Path) -> Path:
    subprocess.run(["pg_dump", "--format=custom", f"--file={file}", database], check=True)
    return file


def restore(file: Path, database: str) -> None:
    flags = ["--single-transaction", "--clean", "--if-exists", "--no-owner"]
    subprocess.run(["pg_restore", *flags, f"--dbname={database}", str(file)], check=True)
