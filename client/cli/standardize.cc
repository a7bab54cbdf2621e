#include "client/cli/standardize.h"

#include <algorithm>
#include <cmath>
#include <memory>
#include <variant>

#include "client/cli/progress.h"
#include "client/cli/queries.h"
#include "client/files/input_file.h"
#include "client/files/vector_file.h"
#include "core/distance/distance.h"
#include "core/runtime/status_macros.h"
#include "fmt/core.h"

namespace robustnn::cli {
namespace {

constexpr size_t kSampleRows = 10'000;
constexpr size_t kSampleValues = size_t{1} << 24;

// The lower of two middle values, so that a spike beside one sound value is never the answer.
double Median(std::vector<double>& values) {
  if (values.empty()) return 0;
  const auto middle = values.begin() + ((std::ssize(values) - 1) / 2);
  std::ranges::nth_element(values, middle);
  return *middle;
}

std::vector<double> Column(const files::VectorBatch& batch, size_t column) {
  std::vector<double> values(batch.rows());
  std::visit(
      [&](const auto& all) {
        for (size_t row = 0; row < values.size(); ++row) values[row] = all[(row * batch.dimension) + column];
      },
      batch.values);
  return values;
}

absl::StatusOr<files::VectorBatch> ReadSample(const std::string& path, const files::FileOptions& options) {
  if (files::IsPipe(path)) {
    return absl::InvalidArgumentError(
        fmt::format("--standardize reads {} twice, so it cannot be a pipe; save it to a file first", path));
  }
  ASSIGN_OR_RETURN(const std::unique_ptr<files::VectorReader> reader, files::OpenVectorFile(path, options));
  return ReadEvenSample(*reader, std::min(kSampleRows, kSampleValues / reader->info().dimension),
                        "rows to standardize");
}

}  // namespace

double RobustSpread(std::vector<double> values) {
  std::erase_if(values, [](double value) { return !std::isfinite(value); });
  const double median = Median(values);
  for (double& value : values) value = std::abs(value - median);
  std::erase(values, 0);
  return Median(values);
}

absl::StatusOr<std::vector<double>> StandardizingWeights(const std::string& path, const files::FileOptions& options) {
  ASSIGN_OR_RETURN(const files::VectorBatch sample, ReadSample(path, options));
  std::vector<double> weights(sample.dimension);
  size_t constant = 0;
  for (size_t column = 0; column < sample.dimension; ++column) {
    const double spread = RobustSpread(Column(sample, column));
    if (spread == 0) ++constant;
    weights[column] = spread == 0 ? 1 : std::clamp(1 / spread, kSmallestWeight, kLargestWeight);
  }
  Note(fmt::format("Standardized: each column's weight is 1 / its median absolute deviation, from {:.3g} to {:.3g}.",
                   std::ranges::min(weights), std::ranges::max(weights)));
  if (constant > 0) Note(fmt::format("{} not vary, and got weight 1.", Counted(constant, "column does", "columns do")));
  return weights;
}

}  // namespace robustnn::cli
