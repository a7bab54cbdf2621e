"""Compiles proto/ into the package's api.binpb. Run it after changing a .proto file."""

import subprocess
import tempfile
from pathlib import Path

PROTO = Path(__file__).resolve().parents[2] / "proto"
TARGET = Path(__file__).resolve().parent / "robustnn/api.binpb"


def compile_protos(root: Path) -> bytes:
    """The FileDescriptorSet of the .proto files under `root`, each after those that it imports."""
    protos = sorted(path.relative_to(root) for path in root.rglob("*.proto"))
    with tempfile.NamedTemporaryFile() as out:
        subprocess.run(["protoc", f"-I{root}", "--include_imports", f"--descriptor_set_out={out.name}", *protos],
                       check=True)
        return Path(out.name).read_bytes()


if __name__ == "__main__":
    TARGET.write_bytes(compile_protos(PROTO))
