"""The binary formats of vector benchmarks, through the real CLI."""

import gzip

import h5py
import numpy as np
import pytest

from cli_process import Cli

ROWS = np.random.default_rng(1).integers(0, 100, (7, 5))
TYPES = {"fvecs": "<f4", "bvecs": "u1", "ivecs": "<i4", "fbin": "<f4", "u8bin": "u1", "i8bin": "i1", "ibin": "<i4"}


def encoded(extension, rows=ROWS):
    typed = rows.astype(TYPES[extension])
    if extension.endswith("bin"):
        return np.array(rows.shape, "<u4").tobytes() + typed.tobytes()
    return b"".join(np.uint32(rows.shape[1]).tobytes() + row.tobytes() for row in typed)


def stored(cli, collection):
    return [point["vector"] for point in cli.json("scroll", collection)]


@pytest.fixture
def cli(module_server, tmp_path):
    return Cli(module_server.address, tmp_path)


@pytest.mark.parametrize("extension", TYPES)
def test_plain_gzipped_and_piped(cli, extension):
    (cli.folder / f"a.{extension}").write_bytes(encoded(extension))
    (cli.folder / f"B.{extension.upper()}.gz").write_bytes(gzip.compress(encoded(extension)))
    cli.run("import", f"{extension}-plain", f"a.{extension}")
    cli.run("import", f"{extension}-gzipped", f"B.{extension.upper()}.gz")
    cli.run("import", f"{extension}-piped", "-", "--file-format", extension, input=encoded(extension))
    assert [stored(cli, f"{extension}-{way}") for way in ("plain", "gzipped", "piped")] == [ROWS.tolist()] * 3


@pytest.mark.parametrize("name, content, phrase", [
    ("cut.fvecs", encoded("fvecs")[:-1], "truncated"),
    ("cut.fbin", encoded("fbin")[:-1], "truncated"),
    ("bytes.fbin", encoded("u8bin"), "truncated"),
    ("floats.bvecs", encoded("fvecs", ROWS[:3]), "row 1 has dimension"),
    ("huge.fvecs", b"\xff" * 8, "rows of over"),
    ("empty.fvecs", b"", "empty"),
], ids=lambda value: value if isinstance(value, str) else "")
def test_a_misnamed_or_damaged_file_is_refused(cli, name, content, phrase):
    (cli.folder / name).write_bytes(content)
    assert phrase in cli.refusal("import", "refused", name)


def test_a_count_of_rows_that_starts_like_idx(cli):
    (cli.folder / "many.u8bin").write_bytes(encoded("u8bin", np.zeros((0x80000, 1))))
    cli.run("import", "one", cli.save("one.npy", [[0]]))
    assert cli.csv("search", "one", "many.u8bin", "--rows", "524287")[1:] == [["524287", "1", "0", "0"]]


def test_hdf5(cli):
    with h5py.File(cli.folder / "data.h5", "w") as file:
        file.create_dataset("train", data=ROWS.astype(">f8"), compression="gzip")
        file["test"] = ROWS[[4, 2]].astype("u1")
        file["words"] = [[b"a"]]
        file["huge"] = ROWS * 1e300
    cli.run("import", "hdf5", "data.h5")
    assert stored(cli, "hdf5") == ROWS.tolist()
    assert [row[2] for row in cli.csv("search", "hdf5", "data.h5", "--limit", "1")[1:]] == ["4", "2"]
    for dataset, phrase in [("absent", '"train"'), ("words", "not an array of numbers"), ("huge", "range of float32")]:
        assert phrase in cli.refusal("search", "hdf5", "data.h5", "--dataset", dataset)
    (cli.folder / "cut.h5").write_bytes((cli.folder / "data.h5").read_bytes()[:-100])
    assert "truncated" in cli.refusal("import", "refused", "cut.h5")
