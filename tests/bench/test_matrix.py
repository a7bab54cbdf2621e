"""The matrix runs at a tiny size, and singles out the right cells."""

import numpy as np

import matrix
from matrix_cases import SEARCHES, USUAL, Case, cases, generate
from matrix_report import INTERFACES, Measured, Rate, render, slow_cells


def test_every_operation_goes_through_every_interface(tmp_path):
    chosen = [case for case in cases(True, 200) if case.name in (USUAL, "ratings")]
    dense, ratings = (matrix.measure(tmp_path, case, 1, seconds=0.01) for case in chosen)
    for operation in (*SEARCHES, "import", "delete"):
        assert set(dense.rates[operation]) == set(INTERFACES), operation
    assert set(ratings.rates["recommend"]) == set(INTERFACES)
    assert set(dense.rates["build"]) == set(dense.rates["restart"]) == {"engine batch", "gRPC batch"}
    assert render([dense, ratings]).count("### ") == 6
    assert not list(tmp_path.iterdir())


def test_only_the_full_matrix_has_a_million_points():
    assert [max(case.points for case in cases(quick, None)) for quick in (True, False)] == [100_000, 1_000_000]


def test_the_inputs_are_what_they_are_called():
    points = {case.name: generate(case, 1)[0] for case in cases(True, 1000)}
    assert len(np.unique(points["many duplicates"], axis=0)) == 10
    assert 0.19 < np.isnan(points["missing values"]).mean() < 0.21
    assert (points["768 dimensions"].shape, points["9 dimensions"].shape) == ((1000, 768), (1000, 9))


def test_a_slow_cell_is_listed_once_with_its_neighbour():
    def measured(name, **operations):
        return Measured(Case(name, 1000, ()), {
            operation: {"engine": Rate(engine, engine), "gRPC": Rate(grpc, grpc)}
            for operation, (engine, grpc) in operations.items()})

    slow = slow_cells([measured(USUAL, indexed=(900, 300), masked=(100, 90), exact=(50, 10)),
                       measured("ignore 0", indexed=(225, 200))])
    assert [(row["input"], row["operation"], row["interface"], row["neighbour"]) for row in slow] == [
        (USUAL, "masked", "engine", "indexed"), (USUAL, "exact", "gRPC", "engine"),
        ("ignore 0", "indexed", "engine", USUAL)]
