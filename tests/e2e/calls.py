"""Short forms of the API's calls, with NumPy arrays in and out."""

from collections.abc import Callable
from typing import Any

import grpc
import numpy as np
import pytest
from numpy.typing import NDArray

from server_process import ServerProcess
from stubs import pb

Rows = NDArray[Any]


def element_type(rows: Rows) -> Any:
    return pb.ELEMENT_TYPE_UINT8 if rows.dtype == np.uint8 else pb.ELEMENT_TYPE_FLOAT32


def packed(rows: Rows) -> Any:
    data = rows if rows.dtype == np.uint8 else rows.astype("<f4")
    return pb.PackedVectors(element_type=element_type(rows), dimension=rows.shape[1], data=data.tobytes())


def create(server: ServerProcess, name: str, **settings: Any) -> Any:
    return server.stub.CreateCollection(pb.CreateCollectionRequest(collection=name, settings=settings)).collection


def load(server: ServerProcess, name: str, rows: Rows, **settings: Any) -> None:
    """Creates a collection of `rows`, with their row numbers as ids."""
    create(server, name, dimension=rows.shape[1], element_type=element_type(rows), **settings)
    points = pb.PackedPoints(ids=map(str, range(len(rows))), vectors=packed(rows))
    server.stub.AddPoints(pb.AddPointsRequest(collection=name, packed=points))


def search(server: ServerProcess, name: str, query: Any, **options: Any) -> Any:
    return server.stub.Search(pb.SearchRequest(collection=name, query={"values": query}, options=options))


def search_batch(server: ServerProcess, name: str, queries: Rows, **options: Any) -> Any:
    return server.stub.SearchBatch(pb.SearchBatchRequest(collection=name, packed=packed(queries), options=options))


def assert_refused(call: Callable[[], object], code: str, *phrases: str) -> None:
    """Checks that `call` fails with the status `code`, and a message that has each phrase."""
    with pytest.raises(grpc.RpcError) as failure:
        call()
    assert failure.value.code().name == code, failure.value.details()
    for phrase in phrases:
        assert phrase in failure.value.details(), failure.value.details()
