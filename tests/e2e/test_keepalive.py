"""Clients ping throughout a long call, the server lets them, and they give up on one that falls silent."""

import asyncio
import socket
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import pytest

import robustnn
from cli_process import Cli
from server_process import is_sanitized

DATA, PING = 0, 6
PREFACE_BYTES, HEADER_BYTES = 24, 9
# More than a stock client sends, or a stock server bears, in a call without data.
PINGS = 4


class Stall:
    """Relays one HTTP/2 connection without the client's messages, so that a call stays open at both ends.

    Once the server has answered PINGS pings, the client hears no more of it.
    """

    def __init__(self, address):
        host, port = address.split(":")
        self._server = socket.create_connection((host, int(port)))
        self._listener = socket.create_server(("127.0.0.1", 0))
        self.address = f"127.0.0.1:{self._listener.getsockname()[1]}"
        self.answered = 0
        threading.Thread(target=self._relay_requests, daemon=True).start()

    @staticmethod
    def _frames(source):
        while len(header := source.read(HEADER_BYTES)) == HEADER_BYTES:
            yield header[3], header[4], header + source.read(int.from_bytes(header[:3], "big"))

    def _relay_requests(self):
        with suppress(OSError), self._listener, self._server, self._listener.accept()[0] as client:
            threading.Thread(target=self._relay_replies, args=[client], daemon=True).start()
            with client.makefile("rb") as source:
                self._server.sendall(source.read(PREFACE_BYTES))
                for kind, _, frame in self._frames(source):
                    if kind != DATA:
                        self._server.sendall(frame)

    def _relay_replies(self, client):
        with suppress(OSError), self._server.makefile("rb") as source:
            for kind, is_answer, frame in self._frames(source):
                client.sendall(frame)
                self.answered += kind == PING and is_answer
                if self.answered == PINGS:
                    return


@pytest.mark.skipif(is_sanitized(), reason="half a minute of waiting, which checks only settings")
def test_a_long_call_lasts_until_the_server_falls_silent(start_server, tmp_path):
    def command_line(address):
        return Cli(address, tmp_path).refusal("count", "c", "--retry-for", "0", "--min-position", "0",
                                              "--timeout", "120", status=1)

    def blocking(address):
        with robustnn.Client(address, timeout=120, retry_for=0) as client:
            with pytest.raises(robustnn.UnavailableError) as failure:
                client.count("c")
        return str(failure.value)

    async def awaiting(address):
        async with robustnn.AsyncClient(address, timeout=120, retry_for=0) as client:
            with pytest.raises(robustnn.UnavailableError) as failure:
                await client.count("c")
        return str(failure.value)

    server = start_server()
    calls = [command_line, blocking, lambda address: asyncio.run(awaiting(address))]
    stalls = [Stall(server.address) for _ in calls]
    # Together, as each takes half a minute.
    with ThreadPoolExecutor(len(calls)) as pool:
        messages = list(pool.map(lambda call, stall: call(stall.address), calls, stalls))
    for message, stall in zip(messages, stalls):
        assert f"{stall.address} stopped answering pings" in message
        assert stall.answered == PINGS
    assert "too_many_pings" not in server.log()
