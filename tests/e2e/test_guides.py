"""Runs the `sh` blocks of each guide in an empty folder. A `text` block is what the block before it prints."""

import os
import re
import subprocess

import pytest

from server_process import binary, is_sanitized
from stubs import REPOSITORY

END = "--- end of block ---"


@pytest.mark.skipif(is_sanitized(), reason="slow, and the examples are not built with the sanitizer")
@pytest.mark.parametrize("guide", sorted((REPOSITORY / "docs/guides").glob("*.md")), ids=lambda path: path.stem)
def test_the_commands_print_what_the_guide_says(guide, start_server, tmp_path):
    server = start_server("--http-listen", "0")
    text = guide.read_text().replace("127.0.0.1:50051", server.address).replace("127.0.0.1:50080", server.http_address)
    blocks = re.findall(r"```sh\n(.*?)```(?:\s*```text\n(.*?)```)?", text, re.DOTALL)
    (tmp_path / "build").mkdir()
    programs = binary("robustnn").parent
    for name, target in {"proto": REPOSITORY / "proto", "examples": REPOSITORY / "examples",
                         "build/release": programs.parent}.items():
        (tmp_path / name).symlink_to(target)
    environment = os.environ | {"PATH": f"{programs}:{os.environ['PATH']}", "ROBUSTNN_SERVER": server.address,
                                "no_proxy": "127.0.0.1," + os.environ.get("no_proxy", "")}
    script = f"echo '{END}'\n".join(commands for commands, _ in blocks)
    result = subprocess.run(["bash", "-euo", "pipefail", "-c", script], cwd=tmp_path, env=environment,
                            capture_output=True, text=True, timeout=600)
    assert result.returncode == 0, result.stderr
    checked = [(printed, shown) for printed, (_, shown) in zip(result.stdout.split(END + "\n"), blocks) if shown]
    assert checked and [printed for printed, _ in checked] == [shown for _, shown in checked]
