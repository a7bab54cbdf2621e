"""Fashion-MNIST (Zalando Research, MIT licence), as Debian's dataset-fashion-mnist installs it."""

import gzip
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

Bytes = NDArray[np.uint8]

SIDE = 28
PATCH_SIDE = 12
CLASSES = ["T-shirt", "trouser", "pullover", "dress", "coat", "sandal", "shirt", "sneaker", "bag", "ankle boot"]
_FOLDER = Path("/usr/share/datasets/fashion-mnist")


def _read(name: str, header_bytes: int) -> Bytes:
    return np.frombuffer(gzip.decompress((_FOLDER / name).read_bytes()), np.uint8, offset=header_bytes)


def images(part: str) -> Bytes:
    """One row an image. `part` is "train" (60,000) or "t10k" (10,000)."""
    return _read(f"{part}-images-idx3-ubyte.gz", 16).reshape(-1, SIDE * SIDE)


def labels(part: str) -> Bytes:
    """Each image's position in CLASSES."""
    return _read(f"{part}-labels-idx1-ubyte.gz", 8)


def occlude(rng: np.random.Generator, rows: Bytes) -> Bytes:
    """A copy of `rows` with a black or white square somewhere on each image."""
    rows = rows.copy()
    for picture in rows.reshape(-1, SIDE, SIDE):
        y, x = rng.integers(0, SIDE - PATCH_SIDE + 1, 2)
        picture[y:y + PATCH_SIDE, x:x + PATCH_SIDE] = 255 * rng.integers(0, 2)
    return rows
