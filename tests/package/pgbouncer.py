"""Debian's PgBouncer in front of one database."""

import contextlib
import dataclasses
import os
import subprocess

import psycopg

from tests.blackbox.support import eventually
from tests.harness import free_port


@contextlib.contextmanager
def pgbouncer(database, folder, mode):
    """Yields the database as it is reached through the pool."""
    pooled = dataclasses.replace(database, port=free_port())
    (folder / "users").write_text(f'"{database.user}" ""\n')
    (folder / "pgbouncer.ini").write_text(
        f"[databases]\n{database.name} = host=127.0.0.1 port={database.port}\n"
        f"[pgbouncer]\nlisten_addr = 127.0.0.1\nlisten_port = {pooled.port}\nunix_socket_dir =\n"
        f"admin_users = {database.user}\n"
        f"auth_type = trust\nauth_file = {folder}/users\npool_mode = {mode}\ndefault_pool_size = 60\n"
    )
    # It refuses to run as root.
    user = ["--user=nobody"] if os.geteuid() == 0 else []
    process = subprocess.Popen([os.environ["TARN_PGBOUNCER"], *user, folder / "pgbouncer.ini"])

    def answers():
        assert process.poll() is None, "PgBouncer has ended"
        with contextlib.suppress(psycopg.OperationalError):
            return pooled.sql("SELECT 1")

    try:
        eventually(answers)
        yield pooled
    finally:
        process.kill()
        process.wait()


def set_mode(pooled, mode):
    with psycopg.connect(dataclasses.replace(pooled, name="pgbouncer").url, autocommit=True) as console:
        console.execute(f"SET pool_mode = '{mode}'")
