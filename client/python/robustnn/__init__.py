"""The client for robustnn, which finds nearest neighbours after ignoring each pair's worst coordinates.

    client = robustnn.Client()
    client.load("images", points)
    results = client.search_batch("images", queries, ignore=40)
"""

from ._clients import AsyncClient, Client
from ._errors import (AlreadyExistsError, AuthenticationError, DataLossError, DeadlineExceededError,
                      FailedPreconditionError, InvalidArgumentError, NotFoundError, PermissionDeniedError,
                      ResourceExhaustedError, RobustNNError, UnavailableError)
from ._reports import Collection, Server, Snapshot, TunedSegment, Upserted
from ._results import BatchResults, Dropped, Points, Results
from ._transport import Tls

__all__ = [
    "AlreadyExistsError", "AsyncClient", "AuthenticationError", "BatchResults", "Client", "Collection", "DataLossError",
    "DeadlineExceededError", "Dropped", "FailedPreconditionError", "InvalidArgumentError", "NotFoundError",
    "PermissionDeniedError", "Points", "ResourceExhaustedError", "Results", "RobustNNError", "Server", "Snapshot",
    "Tls", "TunedSegment", "UnavailableError", "Upserted",
]
