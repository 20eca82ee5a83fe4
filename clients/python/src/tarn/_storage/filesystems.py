"""Opens the paths that a plan names. They are not URLs: a `%20` in one is three characters."""

from functools import cache

import pyarrow as pa
from pyarrow import fs

from tarn.errors import UnsupportedError


@cache
def _default_s3() -> fs.FileSystem:
    return fs.S3FileSystem()


def resolve(path: str, filesystem: fs.FileSystem | None) -> tuple[fs.FileSystem, str]:
    """`filesystem` serves every path that has a scheme, and is given what follows the `://`."""
    scheme, separator, rest = path.partition("://")
    if not separator or "/" in scheme:
        return fs.LocalFileSystem(), path
    if scheme == "file":
        return fs.LocalFileSystem(), rest
    if filesystem is not None:
        return filesystem, rest
    if scheme == "s3":
        return _default_s3(), rest
    raise UnsupportedError(f"no file system is known for {path}", "pass a pyarrow.fs.FileSystem as `filesystem`")


def open_file(path: str, filesystem: fs.FileSystem | None) -> pa.NativeFile:
    system, location = resolve(path, filesystem)
    return system.open_input_file(location)
