"""Runs Debian's PostgreSQL on loopback, in a folder of its own."""

import itertools
import os
import shutil
import signal
import subprocess
import tempfile
from pathlib import Path
from typing import Any

from server_process import reserve_port, wait_until

_USER = "robustnn"


def _program(name: str) -> Path:
    found = sorted(Path("/usr/lib/postgresql").glob(f"*/bin/{name}"))
    if not found:
        raise RuntimeError(f"PostgreSQL's {name} is not installed; ./dev test installs it")
    return found[-1]


class PostgresProcess:
    """A new database server that is ready for connections. A restart keeps its port.

    Unless it is `durable` it never syncs, which loses nothing while the machine stays up.
    """

    def __init__(self, durable: bool = False) -> None:
        # It refuses to run as root, and another user cannot enter pytest's folders.
        self._folder = Path(tempfile.mkdtemp(prefix="robustnn-postgres-"))
        self._as_owner: dict[str, Any] = {"cwd": self._folder}
        if os.geteuid() == 0:
            shutil.chown(self._folder, "postgres")
            self._as_owner["user"] = "postgres"
        self._holder = reserve_port()
        self._port = self._holder.getsockname()[1]
        self._numbers = itertools.count()
        self._settings = {"listen_addresses": "127.0.0.1", "port": self._port, "unix_socket_directories": "",
                          "fsync": "on" if durable else "off", "max_connections": 200}
        subprocess.run([_program("initdb"), "--pgdata=data", f"--username={_USER}", "--auth=trust", "--no-sync",
                        "--no-locale", "--encoding=UTF8"], check=True, stdout=subprocess.DEVNULL, **self._as_owner)
        self.start()

    def start(self) -> None:
        command = [str(_program("postgres")), "-D", "data", *(f"--{k}={v}" for k, v in self._settings.items())]
        with (self._folder / "log").open("w") as log:
            self.process = subprocess.Popen(command, stderr=log, **self._as_owner)
        wait_until(lambda: "ready to accept connections" in self.log() or self.process.poll() is not None, "PostgreSQL")
        if self.process.poll() is not None:
            raise RuntimeError(f"PostgreSQL exited with {self.process.returncode}:\n{self.log()}")

    def stop(self) -> None:
        """As in a crash: no connection is finished, and the next start recovers from the log."""
        self.process.send_signal(signal.SIGQUIT)
        self.process.wait(timeout=60)

    def log(self) -> str:
        return (self._folder / "log").read_text()

    def new_database(self) -> str:
        """Returns its URL."""
        name = f"cluster{next(self._numbers)}"
        subprocess.run([_program("createdb"), "--host=127.0.0.1", f"--port={self._port}", f"--username={_USER}", name],
                       check=True)
        return f"postgresql://{_USER}@127.0.0.1:{self._port}/{name}"

    def __enter__(self) -> "PostgresProcess":
        return self

    def __exit__(self, *exception: object) -> None:
        self.stop()
        self._holder.close()
        shutil.rmtree(self._folder)
