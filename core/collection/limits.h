#ifndef ROBUSTNN_CORE_COLLECTION_LIMITS_H_
#define ROBUSTNN_CORE_COLLECTION_LIMITS_H_

#include <cstddef>

// What a server refuses, and clients split their calls by. The proto comments and docs/api.md state the same figures.
namespace robustnn::limits {

inline constexpr size_t kMessageBytes = size_t{64} << 20;
// The largest dimension whose sum of squared byte gaps fits 32 bits.
inline constexpr size_t kDimension = 65'536;
inline constexpr size_t kNameBytes = 128;
inline constexpr size_t kIdBytes = 512;
// As stored.
inline constexpr size_t kPayloadBytes = size_t{64} << 10;
inline constexpr size_t kFieldBytes = 256;
// Points or ids in one call.
inline constexpr size_t kBatchPoints = 1'000'000;
inline constexpr size_t kFilterDepth = 16;
inline constexpr size_t kFilterConditions = 1000;
// Values and ids, over the whole filter.
inline constexpr size_t kFilterValues = 1'000'000;
inline constexpr size_t kCollections = 10'000;
inline constexpr size_t kAliases = 10'000;
// A graph search packs a row number into 31 bits.
inline constexpr size_t kPoints = 2'000'000'000;
// A posting packs one into 28.
inline constexpr size_t kSparsePoints = 250'000'000;
// In one sparse vector, so that a search's sums fit 16 bits and a page of Scroll holds it.
inline constexpr size_t kRatings = 65'535;
inline constexpr size_t kRatingBytes = size_t{2} << 20;
// So that taking a rating out of a sum leaves the others.
inline constexpr float kLargestRating = 1e9;
inline constexpr size_t kNeighbors = 1000;
inline constexpr double kDelta = 0.35;
inline constexpr double kGuaranteedDelta = 0.9;
inline constexpr double kSmallestEpsilon = 0.01;
inline constexpr double kEpsilon = 10;
// Queries times `limit` times the dimension, in a search that explains.
inline constexpr size_t kExplainedCoordinates = 12'000'000;
inline constexpr size_t kLimit = 10'000;
inline constexpr size_t kBatchResults = 1'000'000;
inline constexpr size_t kWidth = 100'000;
inline constexpr size_t kFewestTuneQueries = 50;
inline constexpr size_t kTuneQueries = 10'000;
// Tunings kept for one collection; a further one replaces the oldest.
inline constexpr size_t kTunings = 8;

}  // namespace robustnn::limits

#endif  // ROBUSTNN_CORE_COLLECTION_LIMITS_H_
