#include "core/index/embedding.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <random>

#include "core/distance/score.h"

namespace robustnn {
namespace {

// An embedding's code is one narrow row. With too few coordinates, unrelated points look alike.
constexpr size_t kMostDraws = CodeMatrix::kNarrowStride;
constexpr size_t kFewestCoordinates = 6;

// Clears the means of the coordinates whose capped gap between random rows is under a quarter of
// the average one. If that would leave nothing to draw, all coordinates get the same.
void SkipConstant(const CodeMatrix& codes, uint8_t cap, std::vector<double>& means, std::mt19937_64& random) {
  constexpr int kPairs = 1000;
  std::uniform_int_distribution<size_t> any_row(0, codes.rows() - 1);
  std::vector<uint64_t> spread(codes.dimension());
  for (int pair = 0; pair < kPairs; ++pair) {
    const uint8_t* a = codes.Row(any_row(random));
    const uint8_t* b = codes.Row(any_row(random));
    for (size_t i = 0; i < spread.size(); ++i) spread[i] += std::min<int>(std::abs(a[i] - b[i]), cap);
  }
  const uint64_t total = std::reduce(spread.begin(), spread.end());
  for (size_t i = 0; i < spread.size(); ++i) {
    if (4 * spread[i] * spread.size() < total) means[i] = 0;
  }
  if (std::ranges::max(means) == 0) std::ranges::fill(means, 1);
}

// A Poisson total of draws in proportion to `means` gives each coordinate an independent Poisson count.
std::vector<uint32_t> Draw(std::vector<double> means, std::mt19937_64& random) {
  const size_t available = means.size() - std::ranges::count(means, 0.0);
  std::poisson_distribution<size_t> total(std::reduce(means.begin(), means.end()));
  std::discrete_distribution<uint32_t> any(means.begin(), means.end());
  std::vector<uint32_t> drawn(std::min({total(random), kMostDraws, available}));
  std::ranges::generate(drawn, [&] { return any(random); });

  for (const uint32_t i : drawn) means[i] = 0;
  size_t distinct = available - (means.size() - std::ranges::count(means, 0.0));
  // Narrow data must still leave coordinates out, or all embeddings would be the same.
  for (; distinct < std::min(kFewestCoordinates, (available + 1) / 2) && drawn.size() < kMostDraws; ++distinct) {
    drawn.push_back(std::discrete_distribution<uint32_t>(means.begin(), means.end())(random));
    means[drawn.back()] = 0;
  }
  std::ranges::sort(drawn);
  return drawn;
}

}  // namespace

size_t EmbeddingCount(size_t points, double delta) {
  // The nudge keeps an exact power, such as 10,000^0.25, from rounding up.
  return static_cast<size_t>(std::ceil(std::pow(points, delta) - 1e-9));
}

std::vector<double> BudgetShares(const ResolvedDistance& distance, size_t dimension) {
  const double budget = distance.costs ? distance.costs->budget() : distance.ignore;
  std::vector<double> shares(dimension);
  for (size_t i = 0; i < dimension; ++i) {
    const double price = distance.costs ? distance.costs->prices()[i] : 1;
    if (distance.Weight(i) > 0 && price > 0) shares[i] = price > budget ? kInfinity : price / budget;
  }
  return shares;
}

std::vector<std::vector<uint32_t>> SampleCoordinates(const CodeMatrix& codes, uint8_t cap,
                                                     const ResolvedDistance& distance, double delta, uint64_t seed) {
  std::mt19937_64 random(seed);
  std::vector<double> means = BudgetShares(distance, codes.dimension());
  for (double& mean : means) mean = std::max(delta * std::log(codes.rows() + 1), 1e-3) * std::min(mean, 1.0);
  SkipConstant(codes, cap, means, random);
  std::vector<std::vector<uint32_t>> samples(EmbeddingCount(codes.rows(), delta));
  std::ranges::generate(samples, [&] { return Draw(means, random); });
  return samples;
}

CodeMatrix Project(const CodeMatrix& codes, std::span<const uint32_t> coordinates) {
  CodeMatrix projected(codes.rows(), coordinates.size());
  for (size_t row = 0; row < codes.rows(); ++row) Project(codes.Row(row), coordinates, projected.Row(row));
  return projected;
}

}  // namespace robustnn
