"""The examples of docs/cli.md do what the page says."""

import re
import shlex
import subprocess
from pathlib import Path

from cli_process import EXAMPLE_POINTS, Cli
from server_process import ServerProcess, binary
from stubs import REPOSITORY


def code_block(language: str) -> str:
    match = re.search(rf"```{language}\n(.*?)```", (REPOSITORY / "docs/cli.md").read_text(), re.DOTALL)
    assert match
    return match[1]


def test_the_opening_commands(server: ServerProcess, tmp_path: Path) -> None:
    cli = Cli(server.address, tmp_path)
    cli.save("points.npy", EXAMPLE_POINTS)
    *_, imported, searched = code_block("console").split("$ robustnn ")
    cli.run(*shlex.split(imported))
    command, output = searched.split("\n", 1)
    assert cli.run(*shlex.split(command), stderr=subprocess.STDOUT).stdout.decode() == output


def test_the_cpp_example(server: ServerProcess) -> None:
    assert code_block("cpp") == (REPOSITORY / "tests/client/example.cc").read_text()
    assert subprocess.check_output([binary("client_example"), server.address], timeout=60) == b"b 0\na 1\nc 2\n"
