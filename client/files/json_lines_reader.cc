#include "client/files/json_lines_reader.h"

#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "client/cpp/point_json.h"
#include "client/cpp/settings_json.h"
#include "core/collection/limits.h"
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
  for (size_t count = 0;;) {
    ASSIGN_OR_RETURN(const std::string_view object, NextObject(lines));
    if (object.empty()) {
      RETURN_IF_ERROR(lines.Rewind());
      return count;
    }
    if (!client::IsSettingsJson(object)) ++count;
  }
}

// Nothing at the end of the file. The first settings that come before the point go to `settings`, unless it has some.
absl::StatusOr<std::optional<v1::Point>> ReadPoint(LineReader& lines, std::optional<v1::CollectionSettings>& settings) {
  ASSIGN_OR_RETURN(std::string_view line, NextObject(lines));
  while (client::IsSettingsJson(line)) {
    const absl::StatusOr<v1::CollectionSettings> parsed = client::ParseSettings(line);
    if (!parsed.ok()) return lines.Error(std::string(parsed.status().message()));
    if (!settings) settings = *parsed;
    ASSIGN_OR_RETURN(line, NextObject(lines));
  }
  if (line.empty()) return std::nullopt;
  absl::StatusOr<v1::Point> point = client::ParsePoint(line);
  if (point.ok()) return *std::move(point);
  return lines.Error(std::string(point.status().message()) + Advice(line));
}

class JsonLinesReader final : public VectorReader {
 public:
  JsonLinesReader(LineReader lines, VectorFileInfo info, std::optional<v1::Point> first)
      : lines_(std::move(lines)), info_(std::move(info)), first_(std::move(first)) {}

  const VectorFileInfo& info() const override { return info_; }

  absl::StatusOr<VectorBatch> Read(size_t max_rows) override {
    VectorBatch batch{.dimension = info_.dimension};
    auto& values = std::get<std::vector<float>>(batch.values);
    // Exports that were joined end to end have these.
    std::optional<v1::CollectionSettings> skipped;
    for (size_t row = 0; row < max_rows; ++row) {
      ASSIGN_OR_RETURN(std::optional<v1::Point> point, first_ ? std::exchange(first_, {}) : ReadPoint(lines_, skipped));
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

// Checks that the settings suit the points, and takes the coordinates' names from them.
absl::Status FollowSettings(const v1::CollectionSettings& settings, const LineReader& lines, VectorFileInfo& info) {
  if (settings.dimension() != 0 && settings.dimension() != info.dimension) {
    return lines.Error(
        fmt::format("its vector has dimension {}, but the settings have {}", info.dimension, settings.dimension()));
  }
  if (info.dimension > limits::kDimension) return lines.Error("the dimension is beyond that of any collection");
  info.names.assign(settings.coordinate_names().begin(), settings.coordinate_names().end());
  if (!info.names.empty() && info.names.size() != info.dimension) {
    return lines.FileError(fmt::format("its settings name {} of {} coordinates", info.names.size(), info.dimension));
  }
  info.format += ", with settings";
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<std::unique_ptr<VectorReader>> OpenJsonLinesReader(LineReader lines, const FileOptions& options) {
  RETURN_IF_ERROR(lines.Rewind());
  lines.Release();
  VectorFileInfo info{.has_ids = true, .has_payloads = true, .format = "JSON Lines"};
  ASSIGN_OR_RETURN(info.rows, CountObjects(lines));
  ASSIGN_OR_RETURN(std::optional<v1::Point> first, ReadPoint(lines, info.settings));
  if (first) {
    info.dimension = first->vector().values_size();
    info.has_ids = !first->id().empty();
    if (!info.has_ids) info.format += ", without ids";
  } else if (info.settings && options.may_be_empty) {
    info.rows = 0;
    info.dimension = info.settings->dimension();
  } else {
    return lines.FileError("it has no points");
  }
  if (info.settings) RETURN_IF_ERROR(FollowSettings(*info.settings, lines, info));
  return std::make_unique<JsonLinesReader>(std::move(lines), std::move(info), std::move(first));
}

}  // namespace robustnn::files
