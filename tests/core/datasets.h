#ifndef ROBUSTNN_TESTS_CORE_DATASETS_H_
#define ROBUSTNN_TESTS_CORE_DATASETS_H_

#include <cstddef>
#include <memory>
#include <span>

#include "core/collection/catalog.h"
#include "tests/core/properties.h"
#include "tests/core/reference.h"

namespace robustnn::testing {

// Rows chosen to trouble a coded search: ties, repeated rows, constant columns, columns of very
// different scales and spikes of 1e30. If `bytes`, all values fit a uint8 collection.
Table AwkwardTable(Random& random, size_t rows, size_t dimension, bool bytes);

// Damaged copies of `points` and rows far outside their range.
Table AwkwardQueries(Random& random, const Table& points, size_t count);

// Makes about the share `missing` of the values NaN, and `infinite` of them infinite.
void Blank(Random& random, Table& table, double missing, double infinite = 0);

// A valid distance with each option set or not at random. It has costs only for small dimensions.
Distance AnyDistance(Random& random, size_t dimension);

// Rows near a smooth surface of few dimensions, as real data tends to be. Calls with the same
// dimension draw from the same surface.
Table SmoothTable(Random& random, size_t rows, size_t dimension);

// Rows with no structure, among which only a copy is near.
Table NoiseTable(Random& random, size_t rows, size_t dimension);

// Overwrites `count` coordinates of each row with large values.
void Spike(Random& random, Table& table, size_t count);

// Random rows of `points`, slightly blurred, with `damaged` coordinates overwritten.
Table DamagedCopies(Random& random, const Table& points, size_t count, size_t damaged);

// An engine that starts index builds without delay.
EngineOptions EagerEngine(size_t threads = 2);

// Creates the collection "test", adds `points` and waits for the index.
std::shared_ptr<Collection> Load(Catalog& catalog, const Table& points, uint32_t ignore, double p = 1);

// The share of `truth` that `found` has, counting a tie as found.
double Recall(std::span<const SearchResult> found, std::span<const SearchResult> truth);

// Searches one query at a time, which is planned differently from a batch.
std::vector<SearchResult> SearchEach(const Collection& collection, const Table& queries, const SearchOptions& options);

}  // namespace robustnn::testing

#endif  // ROBUSTNN_TESTS_CORE_DATASETS_H_
