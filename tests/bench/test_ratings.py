"""The ratings study runs at a tiny size, and its rival and its data are what they claim to be."""

import numpy as np
import pytest

import rating_matrix
import rating_quality
import rating_speed
from cosine_knn import CosineKnn

RATINGS = rating_matrix.generate(200, 1)
TRIPLES = np.column_stack([rating_matrix.owners(RATINGS), RATINGS.indices, RATINGS.data]).astype(np.float32)


def test_generated_ratings_are_distinct_and_long_tailed():
    assert RATINGS.nnz == len(np.unique(TRIPLES[:, :2], axis=0)) == 20_000
    assert set(RATINGS.data) == {1, 2, 3, 4, 5}
    assert RATINGS.getnnz(axis=0).max() > 5 * np.median(RATINGS.getnnz(axis=0))


def test_a_fifth_of_each_users_ratings_is_held_out():
    known, held = rating_quality.split(TRIPLES, np.random.default_rng(1))
    assert known.multiply(held).nnz == 0
    assert held.getnnz(axis=1).tolist() == np.round(0.2 * RATINGS.getnnz(axis=1)).tolist()


def test_every_product_gives_the_textbook_answer():
    dense, ids, rival = RATINGS.toarray(), np.arange(5), CosineKnn(RATINGS)
    similarities = dense[ids] @ dense.T / np.linalg.norm(dense, axis=1)
    similarities[ids, ids] = 0
    similarities[similarities < np.sort(similarities)[:, [-20]]] = 0
    scores = similarities @ dense * (dense[ids] == 0)
    for product in rival.products.values():
        for own, items in zip(scores, rival.recommend(RATINGS[ids], ids, 20, 10, product), strict=True):
            assert own[items] == pytest.approx(np.sort(own)[::-1][:10], rel=1e-4)


def test_both_parts_run(tmp_path):
    np.save(tmp_path / "movielens.npy", TRIPLES)
    assert rating_quality.study(tmp_path, 1, 20).count("| 20% wild |") == 2
    speed = rating_speed.study(tmp_path, 1, 30)
    assert "after a restart" in speed and speed.count("x |") == 8
