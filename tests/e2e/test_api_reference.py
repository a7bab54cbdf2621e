"""The server agrees with the reference distance on random combinations of every option."""

import math
import random

import numpy as np
import pytest

from calls import assert_refused, load, search
from reference_distance import Reference
from stubs import pb

POINTS = 12


def random_rows(draw, count, dimension, as_bytes):
    if as_bytes:
        return np.array([draw.choices([0, 1, 2, 7, 100, 255], k=dimension) for _ in range(count)], np.uint8)
    odd = draw.choice([0, 0.15, 0.4])
    special = [math.nan] * 6 + [math.inf, -math.inf, 1e30, 1e-30]

    def value():
        return draw.choice(special if draw.random() < odd else [draw.randrange(4), draw.gauss(0, 5)])

    return np.array([[value() for _ in range(dimension)] for _ in range(count)], np.float32)


def random_distance(draw, labels, has_costs):
    """The fields of a Distance, each set or not. `labels` has the ways to write each coordinate."""
    def per_coordinate(choices):
        if draw.random() < 0.6:
            return {"values": draw.choices(choices, k=len(labels))}
        return {"named": {draw.choice(label): draw.choice(choices) for label in draw.sample(labels, 2)}}

    costs = per_coordinate([0, 1 / 6, 0.3, 0.5, 0.8, 1.5, draw.random(), draw.random()])
    dropped = draw.choice([{}, {"ignore": draw.randrange(3)}, {"ignore_share": 0.3}, {"costs": costs}])
    fields = dropped | draw.choice([{}, {}, {"skip_missing": True}, {"missing_gap": draw.choice([0, 2.5, math.inf])}])
    optional = {
        "p": draw.choice([0.25, 0.5, 1, 2, 3, 16]),
        "weights": per_coordinate([0, 0.01, 0.5, 1, 1, 3, 1000]),
        "mask": [draw.choice(draw.choice(labels))],
        "min_overlap": draw.choice([0, 0.3, 0.75, 1]),
    }
    if "costs" in dropped or (has_costs and not dropped):
        optional["budget"] = draw.choice([0, 0.5, 1, 1.3])
    return fields | {name: value for name, value in optional.items() if draw.random() < 0.4}


def resolve(layers, labels, query):
    """The Reference for `query` after each layer of fields has overridden those before it."""
    number = {text: i for i, label in enumerate(labels) for text in label}

    def filled(given, base):
        named = {number[text]: value for text, value in given.get("named", {}).items()}
        return given.get("values") or [named.get(i, base[i] if base else 1) for i in range(len(labels))]

    state, dropped = {"weights": None}, {}
    for fields in layers:
        masked = [number[text] for text in fields.get("mask", [])]
        weights = filled(fields.get("weights", {}), state["weights"])
        state["weights"] = [0 if i in masked else weight for i, weight in enumerate(weights)]
        if "ignore" in fields or "ignore_share" in fields:
            state["costs"], dropped = None, fields
        if "costs" in fields:
            state["costs"] = filled(fields["costs"], state.get("costs"))
        if "skip_missing" in fields:
            state["missing_gap"] = None
        state |= {name: fields[name] for name in ["p", "budget", "missing_gap", "min_overlap"] if name in fields}
    if state.get("costs"):
        return Reference(**state)
    usable = len(Reference(**state).usable(query))
    default = max(1, usable // 20) if usable >= 8 else 0
    share = math.floor(dropped["ignore_share"] * usable + 1e-9) if "ignore_share" in dropped else default
    return Reference(**state, ignore=dropped.get("ignore", share))


def assert_explained(neighbor, reference, query, point, names):
    gaps = reference.gaps(query, point)
    dropped = neighbor.explanation.dropped
    coordinates = [each.coordinate for each in dropped]
    assert neighbor.overlap == len(reference.shared(query, point))
    assert reference.may_drop(coordinates)
    assert [each.name for each in dropped] == [names[i] for i in coordinates]
    assert [each.gap for each in dropped] == pytest.approx(sorted((gaps[i] for i in coordinates), reverse=True))
    kept = [gap for i, gap in gaps.items() if i not in coordinates]
    assert neighbor.distance == pytest.approx(reference.of_kept(query, point, kept), rel=1e-5, abs=0)


def assert_search_agrees(server, name, points, query, distance, reference, names):
    if reference.refuses(query):
        assert_refused(lambda: search(server, name, query, distance=distance), "INVALID_ARGUMENT")
        return
    reply = search(server, name, query, distance=distance, limit=POINTS, explain=True)
    distances = {str(row): reference.distance(query, point) for row, point in enumerate(points)}
    expected = {row: distance for row, distance in distances.items() if distance < math.inf}
    found = {neighbor.id: neighbor.distance for neighbor in reply.neighbors}
    assert found == pytest.approx(expected, rel=1e-5, abs=0), (reference, query)
    assert list(found.values()) == sorted(found.values())
    assert (reply.ignore, reply.budget) == (reference.ignore, reference.budget if reference.costs else 0)
    for neighbor in reply.neighbors:
        assert_explained(neighbor, reference, query, points[int(neighbor.id)], names)
    if found:
        radius = reply.neighbors[len(found) // 2].distance
        near = search(server, name, query, distance=distance, limit=POINTS, radius=radius).neighbors
        assert [neighbor.id for neighbor in near] == [row for row in found if found[row] <= radius]


@pytest.mark.parametrize("seed", range(60))
def test_random_options(module_server, seed):
    draw = random.Random(seed)
    dimension = draw.randrange(4, 10)
    names = [f"x{i}" for i in range(dimension)]
    labels = [(name, str(i)) for i, name in enumerate(names)]
    complete = [0] * dimension
    default = random_distance(draw, labels, has_costs=False)
    while resolve([default], labels, complete).refuses(complete):
        default = random_distance(draw, labels, has_costs=False)
    points = random_rows(draw, POINTS, dimension, as_bytes=seed % 4 == 0)
    load(module_server, "random", points, distance=default, coordinate_names=names)
    try:
        for _ in range(8):
            (query,) = random_rows(draw, 1, dimension, as_bytes=draw.random() < 0.2).tolist()
            distance = random_distance(draw, labels, has_costs="costs" in default) if draw.random() < 0.8 else {}
            reference = resolve([default, distance], labels, query)
            assert_search_agrees(module_server, "random", points.tolist(), query, distance, reference, names)
    finally:
        module_server.stub.DropCollection(pb.DropCollectionRequest(collection="random"))
