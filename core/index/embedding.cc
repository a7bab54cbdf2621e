#include "core/index/embedding.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <random>

namespace robustnn {
namespace {

// An embedding's code is one narrow row. With too few coordinates, unrelated points look alike.
constexpr size_t kMostDraws = CodeMatrix::kNarrowStride;
constexpr size_t kFewestCoordinates = 8;

// The coordinates whose capped gap between random rows is at least a quarter of the average one.
std::vector<uint32_t> VaryingCoordinates(const CodeMatrix& codes, uint8_t cap, std::mt19937_64& random) {
  constexpr int kPairs = 1000;
  std::uniform_int_distribution<size_t> any_row(0, codes.rows() - 1);
  std::vector<uint64_t> spread(codes.dimension());
  for (int pair = 0; pair < kPairs; ++pair) {
    const uint8_t* a = codes.Row(any_row(random));
    const uint8_t* b = codes.Row(any_row(random));
    for (size_t i = 0; i < spread.size(); ++i) spread[i] += std::min<int>(std::abs(a[i] - b[i]), cap);
  }
  const uint64_t total = std::reduce(spread.begin(), spread.end());
  std::vector<uint32_t> varying;
  for (uint32_t i = 0; i < spread.size(); ++i) {
    if (4 * spread[i] * spread.size() >= total) varying.push_back(i);
  }
  return varying;
}

// A Poisson total of uniform draws gives each coordinate an independent Poisson count.
std::vector<uint32_t> Draw(std::vector<uint32_t> varying, double mean, std::mt19937_64& random) {
  std::poisson_distribution<size_t> total(mean * static_cast<double>(varying.size()));
  std::uniform_int_distribution<size_t> any(0, varying.size() - 1);
  std::vector<uint32_t> drawn(std::min({total(random), kMostDraws, varying.size()}));
  std::ranges::generate(drawn, [&] { return varying[any(random)]; });

  const size_t available = varying.size();
  std::erase_if(varying, [&](uint32_t i) { return std::ranges::find(drawn, i) != drawn.end(); });
  const size_t distinct = available - varying.size();
  // Narrow data must still leave coordinates out, or all embeddings would be the same.
  const size_t wanted = std::min(kFewestCoordinates, (available + 1) / 2);
  if (distinct < wanted) {
    std::ranges::sample(varying, std::back_inserter(drawn),
                        static_cast<ptrdiff_t>(std::min(wanted - distinct, kMostDraws - drawn.size())), random);
  }
  std::ranges::sort(drawn);
  return drawn;
}

}  // namespace

size_t EmbeddingCount(size_t points, double delta) {
  // The nudge keeps an exact power, such as 10,000^0.25, from rounding up.
  return static_cast<size_t>(std::ceil(std::pow(points, delta) - 1e-9));
}

std::vector<std::vector<uint32_t>> SampleCoordinates(const CodeMatrix& codes, uint8_t cap, uint32_t ignore,
                                                     double delta, uint64_t seed) {
  std::mt19937_64 random(seed);
  const std::vector<uint32_t> varying = VaryingCoordinates(codes, cap, random);
  const double mean = delta * std::log(codes.rows() + 1) / std::max(ignore, 1U);
  std::vector<std::vector<uint32_t>> samples(EmbeddingCount(codes.rows(), delta));
  std::ranges::generate(samples, [&] { return Draw(varying, mean, random); });
  return samples;
}

CodeMatrix Project(const CodeMatrix& codes, std::span<const uint32_t> coordinates) {
  CodeMatrix projected(codes.rows(), coordinates.size());
  for (size_t row = 0; row < codes.rows(); ++row) Project(codes.Row(row), coordinates, projected.Row(row));
  return projected;
}

}  // namespace robustnn
