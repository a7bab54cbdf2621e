"""Runs the real robustnn binary."""

import csv
import io
import json
import os
import subprocess
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from server_process import binary

EXAMPLE_POINTS = [[3, 4, 0, 5], [3, 2, 1, 2], [2, 3, 3, 1]]
EXAMPLE_QUERY = "1,2,1,5"


class Cli:
    """The command line, pointed at one address and working in one folder."""

    def __init__(self, address: str, folder: Path) -> None:
        self.address = address
        self.folder = folder
        inherited = {name: value for name, value in os.environ.items() if not name.startswith("ROBUSTNN_")}
        self.environment = {**inherited, "ROBUSTNN_SERVER": address}

    def save(self, name: str, array: ArrayLike) -> str:
        np.save(self.folder / name, array)
        return name

    def run(self, *arguments: str, status: int = 0, **options: Any) -> "subprocess.CompletedProcess[bytes]":
        """Checks the exit status. `options` go to subprocess.run."""
        options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "env": self.environment, **options}
        result = subprocess.run([binary("robustnn"), *arguments], cwd=self.folder, timeout=300, **options)
        assert result.returncode == status, result.stderr
        return result

    def json(self, *arguments: str) -> Any:
        return json.loads(self.run(*arguments, "--format", "json").stdout)

    def csv(self, *arguments: str) -> list[list[str]]:
        return list(csv.reader(io.StringIO(self.run(*arguments, "--format", "csv").stdout.decode(), newline="")))

    def refusal(self, *arguments: str, status: int = 2, **options: Any) -> str:
        """The message of a command that must fail and print no results."""
        result = self.run(*arguments, status=status, **options)
        assert not result.stdout
        return result.stderr.decode()
