"""Short forms of the API's calls, with NumPy arrays in and out."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any

import grpc
import numpy as np
import pytest
from numpy.typing import NDArray

from server_process import ServerProcess
from stubs import health, pb

Rows = NDArray[Any]
_VALUE_FIELDS = {str: "string_value", int: "int_value", float: "double_value", bool: "bool_value"}


def element_type(rows: Rows) -> Any:
    return pb.ELEMENT_TYPE_UINT8 if rows.dtype == np.uint8 else pb.ELEMENT_TYPE_FLOAT32


def packed(rows: Rows) -> Any:
    data = rows if rows.dtype == np.uint8 else rows.astype("<f4")
    return pb.PackedVectors(element_type=element_type(rows), dimension=rows.shape[1], data=data.tobytes())


def sparse_vectors(items: Iterable[object], counts: Rows, indices: Rows, values: Rows) -> Any:
    return pb.SparseVectors(items=map(str, items), counts=counts.tolist(), indices=indices.astype("<u4").tobytes(),
                            values=values.astype("<f4").tobytes())


def create(server: ServerProcess, name: str, **settings: Any) -> Any:
    return server.stub.CreateCollection(pb.CreateCollectionRequest(collection=name, settings=settings)).collection


def value(plain: Any) -> Any:
    """A Value from a Python string, integer, float, bool or list of them."""
    if isinstance(plain, list):
        return pb.Value(list_value=pb.ValueList(values=map(value, plain)))
    return pb.Value(**{_VALUE_FIELDS[type(plain)]: plain})


def fields(payload: Mapping[str, Any]) -> dict[str, Any]:
    return {field: value(plain) for field, plain in payload.items()}


def upsert_request(name: str, ids: Iterable[object], rows: Rows, payloads: Iterable[Mapping[str, Any]] = ()) -> Any:
    points = pb.PackedPoints(ids=map(str, ids), vectors=packed(rows),
                             payloads=[pb.Payload(fields=fields(payload)) for payload in payloads])
    return pb.UpsertRequest(collection=name, packed=points)


def upsert(server: ServerProcess, name: str, ids: Iterable[object], rows: Rows,
           payloads: Iterable[Mapping[str, Any]] = ()) -> Any:
    return server.stub.Upsert(upsert_request(name, ids, rows, payloads))


def load(server: ServerProcess, name: str, rows: Rows, payloads: Iterable[Mapping[str, Any]] = (),
         **settings: Any) -> None:
    """Creates a collection of `rows`, with their row numbers as ids."""
    create(server, name, dimension=rows.shape[1], element_type=element_type(rows), **settings)
    upsert(server, name, range(len(rows)), rows, payloads)


def rpc(server: ServerProcess, method: str, **request: Any) -> Any:
    """Calls any unary method with the fields of its request."""
    return getattr(server.stub, method)(getattr(pb, method + "Request")(**request))


def pages(server: ServerProcess, name: str, **request: Any) -> Iterator[Any]:
    """Scrolls to the end."""
    page = rpc(server, "Scroll", collection=name, **request)
    yield page
    while page.next:
        page = rpc(server, "Scroll", collection=name, after=page.next, **request)
        yield page


def all_points(server: ServerProcess, name: str, **request: Any) -> list[Any]:
    return [point for page in pages(server, name, limit=1_000_000, **request) for point in page.points]


def health_of(channel: Any, service: str = "") -> str:
    reply = health.HealthStub(channel).Check(health.HealthCheckRequest(service=service), timeout=10)
    return str(health.HealthCheckResponse.ServingStatus.Name(reply.status))


def search(server: ServerProcess, name: str, query: Any, **options: Any) -> Any:
    return server.stub.Search(pb.SearchRequest(collection=name, query={"values": query}, options=options))


def search_batch(server: ServerProcess, name: str, queries: Rows, **options: Any) -> Any:
    return server.stub.SearchBatch(pb.SearchBatchRequest(collection=name, packed=packed(queries), options=options))


def is_outage(code: str, message: str) -> bool:
    """Whether a server that dies in mid-call can give this status. Any other UNKNOWN is a fault in a handler."""
    return code in ("UNAVAILABLE", "CANCELLED") or (code == "UNKNOWN" and "Stream removed" in message)


def assert_refused(call: Callable[[], object], code: str, *phrases: str) -> None:
    """Checks that `call` fails with the status `code`, and a message that has each phrase."""
    with pytest.raises(grpc.RpcError) as failure:
        call()
    assert failure.value.code().name == code, failure.value.details()
    for phrase in phrases:
        assert phrase in failure.value.details(), failure.value.details()
