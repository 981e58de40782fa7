# SPDX-License-Identifier: GPL-2.0-or-later
"""Commands in the guest, run through agent.c."""

import contextlib
import io
import os
import socket
import struct
import threading
from collections.abc import Callable, Sequence
from typing import BinaryIO, NamedTuple

INPUT, RUN, SIGNAL, STARTED, STDOUT, STDERR, EXIT = range(7)
FRAME = struct.Struct("<III")
CHUNK = 1 << 20
TIMEOUT = 300.0

Sink = Callable[[bytes], object]
# Blocks until the condition holds; fails, naming the thing, if the guest does or the time is up.
Waiter = Callable[[Callable[[], bool], float, str], None]


class Result(NamedTuple):
    status: int  # 128 plus the signal's number, if one ended the command
    stdout: bytes
    stderr: bytes


class Agent:
    """The connection to the guest. A thread hands what arrives to the process it is for."""

    def __init__(self, port: socket.socket, wait: Waiter) -> None:
        self.wait = wait
        self.changed = threading.Event()
        self.processes: list[Process] = []
        self.sending = threading.RLock()
        self._port = port
        threading.Thread(target=self._receive, daemon=True).start()

    def send(self, job: int, kind: int, data: bytes) -> None:
        # A guest that has died is reported, with its console, by the wait that follows.
        with self.sending, contextlib.suppress(ConnectionError):
            self._port.sendall(FRAME.pack(job, kind, len(data)) + data)

    def _receive(self) -> None:
        with self._port.makefile("rb", CHUNK) as stream, contextlib.suppress(ConnectionError):
            while len(header := stream.read(FRAME.size)) == FRAME.size:
                job, kind, size = FRAME.unpack(header)
                self.processes[job].receive(kind, stream.read(size))
                self.changed.set()


class Process:
    """A command that is running in the guest, in a session of its own."""

    def __init__(self, agent: Agent, argv: Sequence[str], stdin: bytes | BinaryIO,
                 stdout: Sink | None, stderr: Sink | None) -> None:
        self.pid = 0
        self.status: int | None = None
        self.stdout = bytearray()
        self.stderr = bytearray()
        self._agent = agent
        self._name = repr(list(argv))
        self._sinks = {STDOUT: stdout or self.stdout.extend, STDERR: stderr or self.stderr.extend}
        source = io.BytesIO(stdin) if isinstance(stdin, bytes) else stdin
        with agent.sending:
            job = len(agent.processes)
            agent.processes.append(self)
            while chunk := source.read(CHUNK):
                agent.send(job, INPUT, chunk)
            agent.send(job, RUN, b"".join(os.fsencode(word) + b"\0" for word in argv))
        agent.wait(lambda: self.pid != 0, TIMEOUT, f"the start of {self._name}")

    def receive(self, kind: int, data: bytes) -> None:
        if kind == STARTED:
            self.pid = int.from_bytes(data, "little")
        elif kind == EXIT:
            self.status = int.from_bytes(data, "little")
        elif self.status is None:
            self._sinks[kind](data)

    def signal(self, number: int) -> None:
        """Signal the whole process group, as a terminal does."""
        self._agent.send(0, SIGNAL, struct.pack("<ii", self.pid, number))

    def wait_for(self, text: bytes, timeout: float = TIMEOUT) -> bool:
        """Wait for text on either output. False means that the command ended without it."""
        def seen() -> bool:
            return text in self.stderr or text in self.stdout

        self._agent.wait(lambda: seen() or self.status is not None, timeout,
                         f"{text!r} from {self._name}")
        return seen()

    def wait(self, timeout: float = TIMEOUT) -> Result:
        """Wait for the end, and hand over the output."""
        self._agent.wait(lambda: self.status is not None, timeout, f"the end of {self._name}")
        assert self.status is not None
        result = Result(self.status, bytes(self.stdout), bytes(self.stderr))
        self.stdout.clear()
        self.stderr.clear()
        return result
