#include "client/files/json_lines_reader.h"

#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "client/cpp/point_json.h"
#include "core/runtime/status_macros.h"
#include "fmt/core.h"

namespace robustnn::files {
namespace {

// For a line that was refused.
const char* Advice(std::string_view line) {
  const bool several = line.find("},{") != std::string_view::npos || line.find("}, {") != std::string_view::npos;
  if (several || !line.starts_with('{') || !line.ends_with('}')) {
    return "; each line must be one whole object, as jq -c '.[]' writes those of a JSON array";
  }
  const bool bare_infinity = line.find("Infinity") < line.find("Infinity\"");
  return bare_infinity ? R"(; note that an infinite coordinate is written in quotes, as "Infinity")" : "";
}

// The next line that holds more than a remark or the brackets and commas of an array, without them. Empty at the end of
// the file.
absl::StatusOr<std::string_view> NextObject(LineReader& lines) {
  while (true) {
    ASSIGN_OR_RETURN(const std::optional<std::string_view> line, lines.Next());
    if (!line) return std::string_view();
    const std::string_view text = Trimmed(*line);
    constexpr std::string_view kAround = "[], \t";
    const size_t first = text.find_first_not_of(kAround);
    if (first == std::string_view::npos || StartsAsRemark(text)) continue;
    const std::string_view object = text.substr(first, text.find_last_not_of(kAround) + 1 - first);
    return object.starts_with('{') && object.ends_with('}') ? object : text;
  }
}

// Takes a pass over the file, so a pipe gives nothing.
absl::StatusOr<std::optional<size_t>> CountObjects(LineReader& lines) {
  if (lines.IsPipe()) return std::nullopt;
  for (size_t count = 0;; ++count) {
    ASSIGN_OR_RETURN(const std::string_view object, NextObject(lines));
    if (!object.empty()) continue;
    RETURN_IF_ERROR(lines.Rewind());
    return count;
  }
}

// Nothing at the end of the file.
absl::StatusOr<std::optional<v1::Point>> ReadPoint(LineReader& lines) {
  ASSIGN_OR_RETURN(const std::string_view line, NextObject(lines));
  if (line.empty()) return std::nullopt;
  absl::StatusOr<v1::Point> point = client::ParsePoint(line);
  if (point.ok()) return *std::move(point);
  return lines.Error(std::string(point.status().message()) + Advice(line));
}

class JsonLinesReader final : public VectorReader {
 public:
  JsonLinesReader(LineReader lines, std::optional<size_t> rows, v1::Point first)
      : lines_(std::move(lines)),
        info_{.rows = rows,
              .dimension = static_cast<size_t>(first.vector().values_size()),
              .has_ids = !first.id().empty(),
              .has_payloads = true,
              .format = first.id().empty() ? "JSON Lines, without ids" : "JSON Lines"},
        first_(std::move(first)) {}

  const VectorFileInfo& info() const override { return info_; }

  absl::StatusOr<VectorBatch> Read(size_t max_rows) override {
    VectorBatch batch{.dimension = info_.dimension};
    auto& values = std::get<std::vector<float>>(batch.values);
    for (size_t row = 0; row < max_rows; ++row) {
      ASSIGN_OR_RETURN(std::optional<v1::Point> point, first_ ? std::exchange(first_, {}) : ReadPoint(lines_));
      if (!point) break;
      RETURN_IF_ERROR(CheckLikeFirst(*point));
      values.insert(values.end(), point->vector().values().begin(), point->vector().values().end());
      if (info_.dimension == 0) batch.sparse.push_back(std::move(*point->mutable_vector()));
      if (info_.has_ids) batch.ids.push_back(std::move(*point->mutable_id()));
      batch.payloads.emplace_back().mutable_fields()->swap(*point->mutable_payload());
    }
    return batch;
  }

 private:
  absl::Status CheckLikeFirst(const v1::Point& point) const {
    if (point.id().empty() == info_.has_ids) {
      return lines_.Error(fmt::format(R"(it has {} "id", unlike the first point; give one to every point, or to none)",
                                      info_.has_ids ? "no" : "an"));
    }
    const size_t dimension = point.vector().values_size();
    if (dimension == info_.dimension) return absl::OkStatus();
    if (dimension == 0 || info_.dimension == 0) {
      return lines_.Error(fmt::format("its vector is {}, unlike the first", dimension == 0 ? "an object" : "a list"));
    }
    return lines_.Error(fmt::format("its vector has dimension {}, but the first has {}; write null for a missing value",
                                    dimension, info_.dimension));
  }

  LineReader lines_;
  const VectorFileInfo info_;
  // Read on opening, and not yet delivered.
  std::optional<v1::Point> first_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<VectorReader>> OpenJsonLinesReader(LineReader lines) {
  RETURN_IF_ERROR(lines.Rewind());
  lines.Release();
  ASSIGN_OR_RETURN(const std::optional<size_t> rows, CountObjects(lines));
  ASSIGN_OR_RETURN(std::optional<v1::Point> first, ReadPoint(lines));
  if (!first) return lines.FileError("it has no points");
  return std::make_unique<JsonLinesReader>(std::move(lines), rows, *std::move(first));
}

}  // namespace robustnn::files
