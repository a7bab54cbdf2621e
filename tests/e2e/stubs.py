"""The API's Python stubs, generated from proto/ on import so that they are never stale."""

import importlib
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from types import SimpleNamespace
from typing import Any

REPOSITORY = Path(__file__).resolve().parents[2]
# Debian's grpc-proto. Rooted here, the module does not collide with the `grpc` package.
_HEALTH_ROOT = Path("/usr/share/grpc-proto/grpc/health/v1")


def _load(root: Path) -> Any:
    """Returns a namespace of every message, enum value and stub that the files under `root` define."""
    protos = sorted(path.relative_to(root) for path in root.rglob("*.proto"))
    names: dict[str, Any] = {}
    with tempfile.TemporaryDirectory() as out:
        subprocess.run(["protoc", f"-I{root}", f"--python_out={out}", f"--grpc_out={out}",
                        f"--plugin=protoc-gen-grpc={shutil.which('grpc_python_plugin')}", *protos], check=True)
        sys.path.insert(0, out)
        for proto in protos:
            for suffix in ("_pb2", "_pb2_grpc"):
                module = importlib.import_module(".".join(proto.with_suffix("").parts) + suffix)
                names.update((name, value) for name, value in vars(module).items() if name[0].isupper())
        sys.path.remove(out)
    return SimpleNamespace(**names)


pb = _load(REPOSITORY / "proto")
health = _load(_HEALTH_ROOT)
