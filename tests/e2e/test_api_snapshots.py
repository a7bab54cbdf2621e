"""Snapshots: what they restore, and that a bad name or a damaged file harms nothing."""

import time

import numpy as np
import pytest

from calls import all_points, assert_refused, load, rpc

ROWS = np.random.default_rng(1).random((50, 4))


def load_and_save(server):
    load(server, "c", ROWS, [{"row": row} for row in range(len(ROWS))], distance={"p": 2})
    return rpc(server, "CreateSnapshot", collection="c", snapshot="saved")


def test_life_of_a_snapshot(server):
    created = load_and_save(server)
    points = all_points(server, "c")
    path = server.data_dir / "snapshots/saved.snapshot"
    assert (created.points, created.snapshot.name, created.snapshot.bytes) == (50, "saved", path.stat().st_size)
    assert created.snapshot.unix_seconds == pytest.approx(time.time(), abs=60)
    assert list(rpc(server, "ListSnapshots").snapshots) == [created.snapshot]
    assert_refused(lambda: rpc(server, "CreateSnapshot", collection="c", snapshot="saved"), "ALREADY_EXISTS")

    rpc(server, "Delete", collection="c", ids=["0"])
    assert_refused(lambda: rpc(server, "RestoreSnapshot", collection="c", snapshot="saved"), "ALREADY_EXISTS")
    for name, replace in [("copy", False), ("c", True)]:
        restored = rpc(server, "RestoreSnapshot", collection=name, snapshot="saved", replace=replace).collection
        assert (restored.name, restored.points, restored.settings.distance.p) == (name, 50, 2)
        assert all_points(server, name) == points

    rpc(server, "DeleteSnapshot", snapshot="saved")
    assert not path.exists()
    assert_refused(lambda: rpc(server, "RestoreSnapshot", collection="x", snapshot="saved"), "NOT_FOUND", '"saved"')


def test_no_name_leads_out_of_the_folder(start_server, tmp_path):
    server = start_server("--snapshot-dir", str(tmp_path / "snapshots"))
    load_and_save(server)
    (tmp_path / "outside.snapshot").write_bytes((tmp_path / "snapshots/saved.snapshot").read_bytes())
    files = sorted(tmp_path.rglob("*"))
    for name in ["../outside", str(tmp_path / "outside"), "../new", "a/../../outside", "..", "saved\0"]:
        for method, request in [("CreateSnapshot", {"collection": "c"}), ("RestoreSnapshot", {"collection": "x"}),
                                ("DeleteSnapshot", {})]:
            assert_refused(lambda: rpc(server, method, snapshot=name, **request), "INVALID_ARGUMENT", "snapshot name")
    assert sorted(tmp_path.rglob("*")) == files


def test_a_damaged_snapshot_leaves_live_data_untouched(server):
    load_and_save(server)
    rpc(server, "Delete", collection="c", ids=["0"])
    points = all_points(server, "c")
    path = server.data_dir / "snapshots/saved.snapshot"
    whole = path.read_bytes()
    places = [*range(32), *range(32, len(whole), 97), *range(len(whole) - 32, len(whole))]
    for place in places:
        for damaged in [whole[:place], whole[:place] + bytes([whole[place] ^ 0x10]) + whole[place + 1:]]:
            path.write_bytes(damaged)
            assert_refused(lambda: rpc(server, "RestoreSnapshot", collection="c", snapshot="saved", replace=True),
                           "DATA_LOSS")
    assert all_points(server, "c") == points
    assert len(rpc(server, "ListCollections").collections) == 1


def test_a_server_in_memory_has_snapshots_only_with_a_folder(start_server, tmp_path):
    assert_refused(lambda: load_and_save(start_server("--in-memory")), "FAILED_PRECONDITION", "--snapshot-dir")
    server = start_server("--in-memory", "--snapshot-dir", str(tmp_path))
    load_and_save(server)
    server.restart()
    assert rpc(server, "RestoreSnapshot", collection="c", snapshot="saved").collection.points == 50
