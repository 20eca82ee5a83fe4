"""The command line as a user has it: in a pipe, on a terminal, and behind a proxy."""

import contextlib
import fcntl
import json
import os
import pty
import select
import struct
import subprocess
import termios
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any, Self

from tests.harness import Server, tarn_binary
from tests.harness.server import PATIENCE_SECONDS, SANITIZER_REPORT

Argument = str | Path


class Terminal:
    """A program whose input and outputs are a pseudo-terminal. `screen` is all that it has written."""

    def __init__(self, command: Sequence[Argument], env: Mapping[str, str], columns: int = 120, **options: Any) -> None:
        self._master, slave = pty.openpty()
        fcntl.ioctl(slave, termios.TIOCSWINSZ, struct.pack("HHHH", 40, columns, 0, 0))
        self._written, self._matched = b"", 0
        command = ["setsid", "--ctty", *command]
        self.process = subprocess.Popen(command, env=env, stdin=slave, stdout=slave, stderr=slave, **options)
        os.close(slave)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.process.kill()
        self.process.wait()
        os.close(self._master)

    @property
    def screen(self) -> str:
        return self._written.decode().replace("\r\n", "\n")

    def _read(self) -> bool:
        assert select.select([self._master], [], [], PATIENCE_SECONDS)[0], self.screen
        try:
            self._written += os.read(self._master, 65536)
        except OSError:
            return False
        return True

    def expect(self, text: str) -> None:
        while (found := self._written.find(text.encode(), self._matched)) < 0:
            assert self._read(), f"no {text!r} in:\n{self.screen}"
        self._matched = found + len(text.encode())

    def type(self, keys: str) -> None:
        os.write(self._master, keys.encode())

    def finish(self) -> int:
        while self._read():
            pass
        assert not SANITIZER_REPORT.search(self.screen), self.screen
        return self.process.wait(PATIENCE_SECONDS)


class Cli:
    """The commands, for one server."""

    def __init__(self, url: str, **variables: str) -> None:
        self.env = {"PATH": f"{tarn_binary().parent}:{os.environ['PATH']}", "TARN_URL": url, **variables}

    def run(self, *arguments: Argument, status: int = 0, **options: Any) -> subprocess.CompletedProcess[str]:
        options = options if {"input", "stdin"} & options.keys() else {"stdin": subprocess.DEVNULL, **options}
        result = subprocess.run(
            [tarn_binary(), *arguments],
            env=self.env,
            capture_output=True,
            text=True,
            timeout=PATIENCE_SECONDS,
            check=False,
            **options,
        )
        assert result.returncode == status and not SANITIZER_REPORT.search(result.stderr), result
        return result

    def __call__(self, *arguments: Argument, **options: Any) -> str:
        return self.run(*arguments, **options).stdout

    def json(self, *arguments: Argument, **options: Any) -> Any:
        return json.loads(self(*arguments, "--format", "json", **options))

    def fails(self, status: int, *arguments: Argument, **options: Any) -> str:
        """What it writes to standard error."""
        return self.run(*arguments, status=status, **options).stderr

    def terminal(self, *arguments: Argument, **options: Any) -> Terminal:
        return Terminal([tarn_binary(), *arguments], self.env, **options)

    def screen(self, *arguments: Argument, **options: Any) -> str:
        with self.terminal(*arguments, **options) as terminal:
            assert terminal.finish() == 0, terminal.screen
            return terminal.screen

    def answer(self, keys: str, *arguments: Argument, meanwhile: Callable[[], object] = list) -> tuple[int, str]:
        """Runs a command that asks, and returns its status and the screen."""
        with self.terminal(*arguments) as terminal:
            terminal.expect("[y/N] ")
            meanwhile()
            terminal.type(keys)
            return terminal.finish(), terminal.screen


class Gateway(BaseHTTPRequestHandler):
    """Serves Tarn under /prefix. A request whose line has `server.marker` meets the next of `server.faults`.

    A fault is a lost request, a lost reply, a status, or a function, which runs before the request is passed on.
    """

    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    server: Any

    def relay(self) -> None:
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        is_marked = self.server.marker in self.requestline
        fault = self.server.faults.pop(0) if is_marked and self.server.faults else None
        self.server.seen += [self.headers] if is_marked else []
        if callable(fault):
            fault()
        if isinstance(fault, int):
            self.reply(fault, {"Location": f"{self.server.url}/elsewhere"}, str(self.headers).encode())
        elif fault != "lose request":
            assert self.path.startswith("/prefix/v1/")
            passed = {name: self.headers[name] for name in ("Authorization", "Idempotency-Key") if self.headers[name]}
            reply = self.server.tarn.request(self.command, self.path.removeprefix("/prefix"), body, passed)
            if fault != "lose reply":
                self.reply(reply.status, {"Commit-Outcome": reply.headers["Commit-Outcome"]}, reply.body)
        self.close_connection = fault in ("lose request", "lose reply")

    def reply(self, status: int, headers: Mapping[str, str | None], body: bytes) -> None:
        with contextlib.suppress(OSError):
            self.send_response(status)
            for name, value in {**headers, "Content-Length": str(len(body))}.items():
                if value:
                    self.send_header(name, value)
            self.end_headers()
            self.wfile.write(body)

    do_GET = do_POST = do_DELETE = relay

    def log_message(self, *_: object) -> None:
        pass


@contextlib.contextmanager
def gateway(tarn: Server, marker: str, *faults: object) -> Iterator[Any]:
    server: Any
    with ThreadingHTTPServer(("127.0.0.1", 0), Gateway) as server:
        server.tarn, server.marker, server.faults, server.seen = tarn, marker, list(faults), []
        server.url = f"http://127.0.0.1:{server.server_port}/prefix"
        server.cli = Cli(server.url)
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


class Hold:
    """A fault that keeps a request waiting until it is released."""

    def __init__(self) -> None:
        self.reached, self.released = threading.Event(), threading.Event()

    def __call__(self) -> None:
        self.reached.set()
        self.released.wait(PATIENCE_SECONDS)


def cells(table: str) -> list[list[str]]:
    """The rows of an aligned table whose cells have no blanks."""
    return [line.split() for line in table.splitlines()]
