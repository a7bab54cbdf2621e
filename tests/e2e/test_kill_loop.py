"""Kills the real server under write load, again and again. ROBUSTNN_KILL_ROUNDS sets how often."""

import itertools
import os
import random
import signal
import time
from concurrent.futures import ThreadPoolExecutor

import grpc
import numpy as np

from calls import create, is_outage, search, upsert_request
from server_process import wait_until
from stubs import pb

ROUNDS = int(os.environ.get("ROBUSTNN_KILL_ROUNDS", "6"))
WRITERS = 4
IDS_EACH = 900
DIMENSION = 16
SPREAD = np.random.default_rng(0).standard_normal((997, DIMENSION)).astype(np.float32)


def vectors(ids, version):
    rows = SPREAD[[(int(name) * 31 + version) % len(SPREAD) for name in ids]]
    rows[:, 0] = version % 7
    return rows


class Writer:
    """Owns some ids, and knows the version that each must have."""

    def __init__(self, number):
        self.ids = [str(number * IDS_EACH + offset) for offset in range(IDS_EACH)]
        self.random = random.Random(number)
        self.versions = itertools.count(1)
        self.acknowledged = {}
        self.if_last_call_landed = {}
        self.calls = 0

    def write_until_killed(self, stub):
        try:
            while True:
                self.write(stub)
        except grpc.RpcError as error:
            assert is_outage(error.code().name, error.details()), error

    def write(self, stub):
        ids = self.random.sample(self.ids, self.random.choice([1, 1, 5, 40]) if self.acknowledged else IDS_EACH)
        if self.acknowledged and self.random.random() < 0.2:
            self.if_last_call_landed = {name: kept for name, kept in self.acknowledged.items() if name not in ids}
            stub.Delete(pb.DeleteRequest(collection="test", ids=ids))
        else:
            version = next(self.versions)
            self.if_last_call_landed = self.acknowledged | dict.fromkeys(ids, version)
            stub.Upsert(upsert_request("test", ids, vectors(ids, version), [{"version": version}] * len(ids)))
        self.acknowledged = self.if_last_call_landed
        self.calls += 1

    def check(self, stub):
        points = stub.Get(pb.GetRequest(collection="test", ids=self.ids)).points
        stored = {point.id: point.payload["version"].int_value for point in points}
        assert stored in (self.acknowledged, self.if_last_call_landed)
        for point in points:
            assert list(point.vector.values) == vectors([point.id], stored[point.id])[0].tolist()
        self.acknowledged = self.if_last_call_landed = stored


def check(server, writers, query):
    for writer in writers:
        writer.check(server.stub)
    live = {name for writer in writers for name in writer.acknowledged}
    found = search(server, "test", query, limit=200, effort={}).neighbors
    assert server.describe("test").points == len(live)
    assert len({neighbor.id for neighbor in found} & live) == min(200, len(live))


def test_nothing_acknowledged_is_lost_and_nothing_deleted_returns(server):
    writers = [Writer(number) for number in range(WRITERS)]
    chance = random.Random(0)
    create(server, "test", dimension=DIMENSION)
    for life in range(ROUNDS):
        # Some lives get as far as saving an index, and others die while building one.
        if life % 3 == 1:
            server.wait_until_indexed("test")
        with ThreadPoolExecutor(WRITERS) as pool:
            running = [pool.submit(writer.write_until_killed, server.stub) for writer in writers]
            try:
                # On a slow machine, every earlier life may have ended before a writer's first reply.
                if life == ROUNDS - 1:
                    wait_until(lambda: all(writer.calls for writer in writers), "a write by each writer")
                time.sleep(chance.uniform(0.05, 0.5))
            finally:
                server.process.kill()
        for writing in running:
            writing.result()
        server.restart(signal.SIGKILL)
        check(server, writers, chance.choice(SPREAD))
    print(f"{ROUNDS} kills, {sum(writer.calls for writer in writers)} acknowledged writes")


class Rater:
    """Owns some items of the one user that all raters patch, and knows the rating that each must have."""

    def __init__(self, number):
        self.items = [f"{number}-{offset}" for offset in range(IDS_EACH)]
        self.random = random.Random(number)
        self.acknowledged = {}
        self.if_last_call_landed = {}
        self.calls = 0

    def patch_until_killed(self, stub):
        try:
            while True:
                self.patch(stub)
        except grpc.RpcError as error:
            assert is_outage(error.code().name, error.details()), error

    def patch(self, stub):
        cleared, *rated = self.random.sample(self.items, 3)
        ratings = dict.fromkeys(rated, self.calls)
        self.if_last_call_landed = self.acknowledged | ratings
        self.if_last_call_landed.pop(cleared, None)
        stub.Patch(pb.PatchRequest(collection="test", patches=[{"id": "user", "set": ratings, "clear": [cleared]}]))
        self.acknowledged = self.if_last_call_landed
        self.calls += 1

    def check(self, ratings):
        stored = {item: ratings[item] for item in self.items if item in ratings}
        assert stored in (self.acknowledged, self.if_last_call_landed)
        self.acknowledged = self.if_last_call_landed = stored


def test_concurrent_patches_to_one_user_lose_nothing(server):
    raters = [Rater(number) for number in range(WRITERS)]
    chance = random.Random(0)
    create(server, "test", element_type=pb.ELEMENT_TYPE_SPARSE)
    for _ in range(ROUNDS):
        before = [rater.calls for rater in raters]
        with ThreadPoolExecutor(WRITERS) as pool:
            running = [pool.submit(rater.patch_until_killed, server.stub) for rater in raters]
            try:
                wait_until(lambda: all(rater.calls > calls for rater, calls in zip(raters, before)), "patches")
                time.sleep(chance.uniform(0.02, 0.25))
            finally:
                server.process.kill()
        for patching in running:
            patching.result()
        server.restart(signal.SIGKILL)
        (user,) = server.stub.Get(pb.GetRequest(collection="test", ids=["user"])).points
        for rater in raters:
            rater.check(user.vector.named)
        assert server.describe("test").ratings.count == sum(len(rater.acknowledged) for rater in raters)
    print(f"{ROUNDS} kills, {sum(rater.calls for rater in raters)} acknowledged patches")
