"""Makes the same call to a server through each of its interfaces."""

import http.client
import json
import subprocess
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from google.protobuf import json_format

from calls import Rows, packed, upsert_request
from matrix_cases import Case
from server_process import ServerProcess, binary
from stubs import pb

import robustnn  # After stubs, which puts it on the path.
from robustnn._options import search_options

COLLECTION = "matrix"
Call = Callable[[], object]


@dataclass
class Target:
    """A loaded collection. Each method returns a call, with all that a user's program would hold ready prepared."""

    server: ServerProcess
    case: Case
    queries: Rows
    folder: Path
    radius: float

    def __post_init__(self) -> None:
        self._client = robustnn.Client(self.server.address, tls=False, progress=False)
        self._http = http.client.HTTPConnection(self.server.http_address)

    def close(self) -> None:
        self._client.close()
        self._http.close()

    def grpc(self, operation: str, rows: range) -> Call:
        method, request = self._request(operation, rows)
        send = self.server.channel.unary_unary(f"/robustnn.v1.RobustNN/{method}")
        return partial(send, request.SerializeToString())

    def http(self, operation: str, rows: range) -> Call:
        method, request = self._request(operation, rows)
        body = json.dumps(json_format.MessageToDict(request)).encode()

        def post() -> None:
            self._http.request("POST", f"/v1/{method}", body, {"Content-Type": "application/json"})
            reply = self._http.getresponse()
            text = reply.read()
            if reply.status != 200:
                raise RuntimeError(f"{method} failed over HTTP: {text!r}")

        return post

    def reconnect(self) -> None:
        """The server closes an idle HTTP connection, and the next request then opens another."""
        self._http.close()

    def python(self, operation: str, rows: range) -> Call:
        client, ids, vectors = self._client, self._ids(operation, rows), self.queries[rows.start:rows.stop]
        if operation == "import":
            return partial(client.upsert, COLLECTION, vectors, ids)
        if operation == "delete":
            return partial(client.delete, COLLECTION, ids)
        forms: dict[str, tuple[Any, Any, Any]] = {"recommend": (client.recommend, client.recommend_batch, ids),
                                                  "by-id": (client.search_by_id, client.search_batch_by_id, ids)}
        single, batch, given = forms.get(operation, (client.search, client.search_batch, vectors))
        options = self.case.options(operation, self.radius)
        if len(rows) == 1:
            return partial(single, COLLECTION, given[0], **options)
        return partial(batch, COLLECTION, given, **options)

    def cli(self, operation: str, rows: range) -> Call:
        ids = self._ids(operation, rows)
        if operation == "import":
            np.save(self.folder / "new.npy", self.queries[rows.start:rows.stop])
            return partial(self.run, "import", str(self.folder / "new.npy"), f"--first-id={ids[0]}", "--no-wait")
        if operation == "delete":
            return partial(self.run, "delete", *ids)
        if operation in ("recommend", "by-id"):
            return partial(self.run, "search" if operation == "by-id" else operation, *(f"--id={id}" for id in ids))
        flags = [_flag(name, value) for name, value in self.case.options(operation, self.radius).items()]
        return partial(self.run, "search", str(self.folder / "queries.npy"), f"--rows={rows.start}:{rows.stop}", *flags)

    def run(self, verb: str, *arguments: str, output: str = "csv") -> bytes:
        command = [str(binary("robustnn")), "--server", self.server.address, "--format", output, verb, COLLECTION]
        done = subprocess.run([*command, *arguments], capture_output=True)
        if done.returncode != 0:
            raise RuntimeError(f"robustnn {verb} failed: {done.stderr.decode()}")
        return done.stdout

    def _ids(self, operation: str, rows: range) -> list[str]:
        """New points for a write, and stored ones otherwise."""
        points = self.case.points
        return [str(points + row if operation in ("import", "delete") else row % points) for row in rows]

    def _request(self, operation: str, rows: range) -> tuple[str, Any]:
        ids, vectors, single = self._ids(operation, rows), self.queries[rows.start:rows.stop], len(rows) == 1
        if operation == "import":
            return "Upsert", upsert_request(COLLECTION, ids, vectors)
        if operation == "delete":
            return "Delete", pb.DeleteRequest(collection=COLLECTION, ids=ids)
        fields: dict[str, Any] = {"id": ids[0]} if single else {"ids": ids}
        if operation not in ("recommend", "by-id"):
            options: Any = self.case.options(operation, self.radius)
            fields = {"query": {"float32": vectors.tobytes()}} if single else {"packed": packed(vectors)}
            fields["options"] = pb.SearchOptions.FromString(search_options(options).SerializeToString())
        method = ("Recommend" if operation == "recommend" else "Search") + ("" if single else "Batch")
        return method, getattr(pb, f"{method}Request")(collection=COLLECTION, **fields)


def _flag(name: str, value: object) -> str:
    if value is True:
        return f"--{name}"
    return f"--{name}={','.join(map(str, value)) if isinstance(value, list) else json.dumps(value)}"
