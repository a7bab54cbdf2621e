"""Runs Debian's PostgreSQL on loopback, in a folder of its own."""

import itertools
import shutil
import signal
import subprocess
import tempfile
from pathlib import Path

from server_process import reserve_port, wait_until
from stubs import REPOSITORY


class PostgresProcess:
    """A new database server that is ready for connections. A restart keeps its port.

    Unless it is `durable` it never syncs, which loses nothing while the machine stays up.
    """

    def __init__(self, durable: bool = False) -> None:
        # It refuses to run as root, and another user cannot enter pytest's folders.
        self._folder = Path(tempfile.mkdtemp(prefix="robustnn-postgres-"))
        self._holder = reserve_port()
        self._port = self._holder.getsockname()[1]
        self._numbers = itertools.count()
        self._options = [f"--fsync={'on' if durable else 'off'}", "--max_connections=200"]
        self.start()

    def start(self) -> None:
        command = [str(REPOSITORY / "tests/storage/scratch-postgres"), str(self._folder), str(self._port), ""]
        with (self._folder / "log").open("w") as log:
            self.process = subprocess.Popen(command + self._options, stderr=log)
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
        subprocess.run(["createdb", "--host=127.0.0.1", f"--port={self._port}", "--username=postgres", name],
                       check=True)
        return f"postgresql://postgres@127.0.0.1:{self._port}/{name}"

    def __enter__(self) -> "PostgresProcess":
        return self

    def __exit__(self, *exception: object) -> None:
        self.stop()
        self._holder.close()
        shutil.rmtree(self._folder)
