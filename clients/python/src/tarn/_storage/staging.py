"""The files that one transaction has written and the catalog does not know yet."""

import contextlib
import os
from collections.abc import Collection
from pathlib import Path
from uuid import uuid4

import pyarrow as pa
from pyarrow import fs

from tarn._json import Json
from tarn._storage.filesystems import resolve
from tarn._storage.permissions import inherit_permissions, make_folders
from tarn.errors import UnsupportedError


class StagedFiles:
    def __init__(self, lake: Json, filesystem: fs.FileSystem | None):
        self.filesystem = filesystem
        self._encrypted = lake["encrypted"]
        self._paths: list[str] = []

    def create(self, folder: str, suffix: str = "") -> tuple[str, pa.NativeFile]:
        if self._encrypted:
            raise UnsupportedError("the lake is encrypted, and this client cannot encrypt files", "use DuckDB")
        path = f"{folder}ducklake-{uuid4()}{suffix}.parquet"
        system, location = resolve(path, self.filesystem)
        is_local = isinstance(system, fs.LocalFileSystem)
        if is_local:
            make_folders(os.path.dirname(location))
        self._paths.append(path)
        stream = system.open_output_stream(location, compression=None, buffer_size=1 << 20)
        if is_local:
            inherit_permissions(location)
        return path, stream

    def sync(self, paths: Collection[str]) -> None:
        """Makes local files and the folders that lead to them survive a power cut. Object stores do so on close."""
        places = [resolve(path, self.filesystem) for path in paths]
        files = [Path(location).absolute() for system, location in places if isinstance(system, fs.LocalFileSystem)]
        folders = {folder for file in files for folder in file.parents if os.access(folder, os.R_OK | os.W_OK)}
        for path in [*files, *folders]:
            descriptor = os.open(path, os.O_RDONLY)
            try:
                os.fsync(descriptor)
            finally:
                os.close(descriptor)

    def discard(self, keep: Collection[str] = ()) -> None:
        """A file that cannot be removed is an orphan, which harms nobody and must not hide the real error."""
        for path in self._paths:
            if path not in keep:
                system, location = resolve(path, self.filesystem)
                with contextlib.suppress(OSError):
                    system.delete_file(location)
        self._paths = [path for path in self._paths if path in keep]
