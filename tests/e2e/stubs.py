"""The API's messages and stubs, compiled from proto/ on import so that they are never stale."""

import sys
from pathlib import Path

from google.protobuf import descriptor_pool

REPOSITORY = Path(__file__).resolve().parents[2]
# The benchmarks import this module without pytest's search path.
sys.path.insert(0, str(REPOSITORY / "client/python"))

from robustnn._api import load  # noqa: E402
from update_api import PROTO, compile_protos  # noqa: E402

pb = load(compile_protos(PROTO), descriptor_pool.Default())
# From Debian's grpc-proto.
health = load(compile_protos(Path("/usr/share/grpc-proto/grpc/health/v1")), descriptor_pool.Default())
