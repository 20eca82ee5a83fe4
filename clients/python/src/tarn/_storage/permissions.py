"""Local files and folders that the other users of a shared data path can use too, whatever the umask is.

The rule is the server's. Those who may write a folder get the same rights on what is made in it, and what root makes
belongs to the folder's owner. A sticky folder, such as /tmp, is shared with nobody.
"""

import contextlib
import os
import stat


def make_folders(folder: str) -> None:
    if not folder or os.path.isdir(folder):
        return
    make_folders(os.path.dirname(folder))
    with contextlib.suppress(FileExistsError):
        os.mkdir(folder)
        inherit_permissions(folder)


def inherit_permissions(path: str) -> None:
    """As far as the caller and the file system allow."""
    if os.name != "posix":
        return
    with contextlib.suppress(OSError):
        descriptor = os.open(path, os.O_RDONLY | os.O_NOFOLLOW)
        try:
            _inherit(descriptor, os.stat(os.path.dirname(path) or "."))
        finally:
            os.close(descriptor)


def _inherit(descriptor: int, parent: os.stat_result) -> None:
    if parent.st_mode & stat.S_ISVTX:
        return
    shared = (stat.S_IRWXG if parent.st_mode & stat.S_IWGRP else 0) | (
        stat.S_IRWXO if parent.st_mode & stat.S_IWOTH else 0
    )
    is_root = os.geteuid() == 0
    own = os.fstat(descriptor)
    if is_root or shared & stat.S_IRWXG:
        try:
            os.fchown(descriptor, parent.st_uid if is_root else -1, parent.st_gid)
        except OSError:
            shared &= stat.S_IRWXO
    added = parent.st_mode & shared & (0o777 if stat.S_ISDIR(own.st_mode) else 0o666)
    if added & ~own.st_mode:
        os.fchmod(descriptor, stat.S_IMODE(own.st_mode) | added)
