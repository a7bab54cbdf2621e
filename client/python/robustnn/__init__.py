"""The client for robustnn, which finds nearest neighbours after ignoring each pair's worst coordinates.

    client = robustnn.Client()
    client.load("images", points)
    results = client.search_batch("images", queries, ignore=40)
"""

from ._clients import AsyncClient, Client
from ._consistency import Count
from ._errors import (AlreadyExistsError, AuthenticationError, DataLossError, DeadlineExceededError,
                      FailedPreconditionError, InvalidArgumentError, NotFoundError, PermissionDeniedError,
                      ResourceExhaustedError, RobustNNError, UnavailableError)
from ._recommendations import BatchRecommendations, Recommendations
from ._reports import Collection, LoadedRatings, Patched, Server, Snapshot, TunedSegment, Upserted
from ._results import BatchResults, Dropped, Points, Results
from ._transport import Tls

__all__ = [
    "AlreadyExistsError", "AsyncClient", "AuthenticationError", "BatchRecommendations", "BatchResults", "Client",
    "Collection", "Count", "DataLossError", "DeadlineExceededError", "Dropped", "FailedPreconditionError",
    "InvalidArgumentError", "LoadedRatings", "NotFoundError", "Patched", "PermissionDeniedError", "Points",
    "Recommendations", "ResourceExhaustedError", "Results", "RobustNNError", "Server", "Snapshot", "Tls",
    "TunedSegment", "UnavailableError", "Upserted",
]
