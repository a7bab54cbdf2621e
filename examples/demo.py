"""Serves Fashion-MNIST, and searches it with occluded images through the CLI, with and without `ignore`."""

import argparse
import csv
import os
import re
import shlex
import signal
import subprocess
import sys
import tempfile
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import numpy as np

import fashion_mnist
import terminal_pictures
from fashion_mnist import CLASSES, PATCH_SIDE

COLLECTION = "demo"
IGNORE = PATCH_SIDE ** 2
QUERIES = 500
LIMIT = 4
EUCLIDEAN, PLAIN, ROBUST = "--ignore 0 --p 2", "--ignore 0", f"--ignore {IGNORE}"
MEANINGS = {
    EUCLIDEAN: "the usual Euclidean distance",
    PLAIN: "every pixel counts",
    ROBUST: f"each pair's {IGNORE} worst pixels are left out",
}


@contextmanager
def serving(command: list[str]) -> Iterator[tuple[subprocess.Popen[str], str, str]]:
    """Runs the server, relaying its log, and yields it with its address and its log once it is ready."""
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
        assert server.stderr is not None
        relay = threading.Thread(target=sys.stderr.writelines, args=[server.stderr])
        try:
            log = ""
            for line in server.stderr:
                sys.stderr.write(line)
                log += line
                if ready := re.search(r"listening on (\S+).*ready after", log, re.DOTALL):
                    relay.start()
                    yield server, ready[1], log
                    return
            sys.exit(server.wait())
        finally:
            server.terminate()
            if relay.is_alive():
                relay.join()
            server.wait()


def load(cli: list[str], images: fashion_mnist.Bytes) -> None:
    print(f"\nLoading {len(images):,} Fashion-MNIST images (Zalando Research, MIT licence) as `{COLLECTION}`.")
    with tempfile.NamedTemporaryFile(suffix=".npy") as file:
        np.save(file.name, images)
        subprocess.run([*cli, "import", COLLECTION, file.name, "--replace", "--image-shape=28x28", *ROBUST.split()],
                       check=True)


def search(cli: list[str], queries: Path, flags: str) -> list[list[int]]:
    """The rows nearest to each query."""
    command = [*cli, "search", COLLECTION, str(queries), *flags.split(), f"--limit={LIMIT}", "--format=csv"]
    nearest: list[list[int]] = [[] for _ in range(QUERIES)]
    for result in csv.DictReader(subprocess.check_output(command, text=True).splitlines()):
        nearest[int(result["query"])].append(int(result["id"]))
    return nearest


def show(title: str, pictures: list[tuple[str, fashion_mnist.Bytes]]) -> None:
    print(f"\n{title}")
    if sys.stdout.isatty() and sys.stdout.encoding.lower() == "utf-8" and not os.environ.get("NO_COLOR"):
        print(terminal_pictures.side_by_side(pictures))
    else:
        print("  " + "   ".join(caption for caption, _ in pictures))


def compare(cli: list[str], images: fashion_mnist.Bytes, queries_file: Path) -> None:
    queries = fashion_mnist.occlude(np.random.default_rng(1), fashion_mnist.images("t10k")[:QUERIES])
    np.save(queries_file, queries)
    labels, wanted = fashion_mnist.labels("train"), fashion_mnist.labels("t10k")[:QUERIES]
    nearest = {flags: search(cli, queries_file, flags) for flags in MEANINGS}
    right = {flags: labels[[rows[0] for rows in found]] == wanted for flags, found in nearest.items()}

    shown = int(np.argmax(right[ROBUST] & ~right[PLAIN]))
    print(f"\nA {PATCH_SIDE} x {PATCH_SIDE} square now hides part of each of {QUERIES} other images. "
          f"Query {shown} is the first that `ignore` puts right.")
    for flags in (PLAIN, ROBUST):
        results = [(f"{rank}. {CLASSES[labels[row]]}", images[row])
                   for rank, row in enumerate(nearest[flags][shown], 1)]
        show(f"{flags}: {MEANINGS[flags]}", [(f"query: {CLASSES[wanted[shown]]}", queries[shown]), *results])
    print(f"\nOver all {QUERIES}, the nearest image is of the right class for")
    for flags, meaning in MEANINGS.items():
        print(f"  {right[flags].mean():.0%} with {flags} ({meaning})")


def run(arguments: argparse.Namespace) -> int:
    server_flags = arguments.server_flags
    # Nothing is left on disk unless a folder is asked for.
    if not any(flag.startswith(("--data-dir", "--in-memory")) for flag in server_flags):
        server_flags = ["--in-memory", *server_flags]
    # A later --http-listen takes its place.
    server_flags = ["--http-listen=50080", *server_flags]
    with serving([str(arguments.bin / "robustnn-server"), *server_flags]) as (server, address, log):
        cli = [os.path.join(os.path.relpath(arguments.bin), "robustnn"), "--server", address]
        images = fashion_mnist.images("train")[:arguments.points]
        load(cli, images)
        compare(cli, images, arguments.queries)
        print("\nIn another terminal, try:\n")
        for verb, *flags in (["search", "--limit", "3"], ["evaluate"]):
            print("  " + shlex.join([*cli, verb, COLLECTION, os.path.relpath(arguments.queries), *flags]))
        if console := re.search(r"console and JSON on (\S+)", log):
            print(f"\nOr paint your own damage in the console: {console[1]}")
        print(f"\nServing on {address}. Ctrl-C stops it.")
        return server.wait()


def wait_for_children() -> None:
    """`subprocess` does not wait for a program that it was starting or running when Ctrl-C came."""
    with suppress(ChildProcessError):
        while True:
            os.wait()


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--bin", type=Path, required=True, help="the folder holding robustnn and robustnn-server")
    parser.add_argument("--queries", type=Path, required=True, help="the .npy file to save the occluded images in")
    parser.add_argument("--points", type=int, help="load only this many images")
    parser.add_argument("server_flags", nargs="*", help="passed to the server; put -- before them")
    # Keeps this script's lines in order with those of the programs that it runs.
    sys.stdout.reconfigure(line_buffering=True)  # type: ignore[attr-defined]
    for stop in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(stop, signal.default_int_handler)
    try:
        return run(parser.parse_args())
    except KeyboardInterrupt:
        wait_for_children()
        return 0
    except subprocess.CalledProcessError as failure:
        return failure.returncode


if __name__ == "__main__":
    sys.exit(main())
