"""The exceptions, and how a failed call becomes one."""

from typing import Any

import numpy as np
from numpy.typing import NDArray


class RobustNNError(Exception):
    """A failure. `message` is the server's own, if it sent one, and `code` is the name of the gRPC status.

    After a failed upload, `stored` is true for each row that the server confirmed.
    """

    code = "INTERNAL"

    def __init__(self, message: str) -> None:
        super().__init__(message)
        self.message = message
        self.stored: NDArray[np.bool_] | None = None

    def add_context(self, context: str) -> None:
        """Extends the text that is printed, and leaves `message` alone."""
        self.args = (f"{self} ({context})",)


class InvalidArgumentError(RobustNNError, ValueError):
    """The client or the server refused an argument."""
    code = "INVALID_ARGUMENT"


class NotFoundError(RobustNNError):
    """There is no such collection, snapshot, or point to search with."""
    code = "NOT_FOUND"


class AlreadyExistsError(RobustNNError):
    """The name, or a row number meant as an id, is taken."""
    code = "ALREADY_EXISTS"


class AuthenticationError(RobustNNError):
    """The API key is missing or wrong."""
    code = "UNAUTHENTICATED"


class PermissionDeniedError(RobustNNError):
    """The API key may only read."""
    code = "PERMISSION_DENIED"


class FailedPreconditionError(RobustNNError):
    """Something must change first, as the message says."""
    code = "FAILED_PRECONDITION"


class ResourceExhaustedError(RobustNNError):
    """The server stayed busy, or lacks the memory or the disk."""
    code = "RESOURCE_EXHAUSTED"


class DeadlineExceededError(RobustNNError, TimeoutError):
    """The server did not answer in time. A write may have been stored, whole."""
    code = "DEADLINE_EXCEEDED"


class UnavailableError(RobustNNError, ConnectionError):
    """The server cannot be reached, or is loading or shutting down."""
    code = "UNAVAILABLE"


class DataLossError(RobustNNError):
    """The stored collection, or the snapshot, is damaged."""
    code = "DATA_LOSS"


_BY_CODE = {kind.code: kind for kind in RobustNNError.__subclasses__()}

# As different versions of gRPC put it.
_UNANSWERED_PING = ("keepalive watchdog", "keepalive timeout", "ping timeout")
# By a phrase in gRPC's own message.
_CONNECTION_ADVICE = {
    "empty address": "check that the TLS client key belongs to the certificate and has no passphrase",
    "not in peer certificate": "its certificate is for another name; connect by that name, or set Tls(server_name=...)",
    "handshake failed": "check that it uses TLS, and give the CA file that signed its certificate",
    **dict.fromkeys(["socket closed", "reset by peer", "broken pipe"],
                    "it hung up; it may want TLS, or a TLS client certificate"),
}


def never_connected(error: RobustNNError) -> bool:
    """gRPC has one code for a connection that was never made, one that broke, and a server's own refusal."""
    phrases = ("failed to connect", "all backends failing", "dns resolution failed", "errors resolving",
               "empty address")
    return (isinstance(error, UnavailableError) and "no replica of shard" not in error.message and
            any(phrase in error.message.lower() for phrase in phrases))


def may_have_run(error: RobustNNError) -> bool:
    """Whether the call's outcome is unknown, rather than a refusal."""
    return error.code in ("DEADLINE_EXCEEDED", "CANCELLED", "UNAVAILABLE", "UNKNOWN", "INTERNAL")


def from_grpc(failure: Any, address: str) -> RobustNNError:
    code = failure.code().name
    error = _BY_CODE.get(code, RobustNNError)(failure.details() or code)
    error.code = code
    if never_connected(error):
        advice = next((advice for phrase, advice in _CONNECTION_ADVICE.items() if phrase in error.message.lower()),
                      "check the address and that robustnn-server is running")
        error.args = (f"cannot connect to {address}: {advice} ({error.message})",)
    elif any(words in error.message for words in _UNANSWERED_PING) and "no replica of shard" not in error.message:
        error.add_context(f"{address} stopped answering pings; it hangs or is cut off")
    elif code == "DEADLINE_EXCEEDED":
        error.add_context(f"{address} did not answer within the client's timeout or job_timeout")
    elif code == "UNIMPLEMENTED":
        error.add_context(f"{address} is not robustnn, or is an older version")
    return error
