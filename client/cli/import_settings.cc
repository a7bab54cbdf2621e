#include "client/cli/import_settings.h"

#include <algorithm>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "client/cli/flag_values.h"
#include "client/cli/progress.h"
#include "client/cli/standardize.h"
#include "client/cli/value_text.h"
#include "core/runtime/status_macros.h"
#include "fmt/core.h"
#include "google/protobuf/util/message_differencer.h"

namespace robustnn::cli {
namespace {

struct FlagValue {
  std::string_view flag;
  bool is_set = false;
  // The default, if it is not set.
  Value value;
};

// The settings as the flags that would give them, always in the same order.
std::vector<FlagValue> AsFlags(const v1::CollectionSettings& settings) {
  const v1::Distance& distance = settings.distance();
  const v1::IndexSettings& index = settings.index();
  const bool ignores = distance.dropped_case() != v1::Distance::DROPPED_NOT_SET;
  auto mask = distance.mask();
  absl::c_sort(mask);
  return {
      {"--p", distance.has_p(), distance.p()},
      {"--ignore", ignores, ValueIf(!distance.has_costs(), ignores ? IgnoreText(distance) : "by default")},
      {"--costs", distance.has_costs(), ToValue(distance.costs())},
      {"--budget", distance.has_budget(), BudgetOf(distance)},
      {"--weights", distance.has_weights(), ToValue(distance.weights())},
      {"--mask", !mask.empty(), ToValue(mask)},
      {"--missing-gap", distance.missing_case() != v1::Distance::MISSING_NOT_SET,
       ValueIf(distance.has_missing_gap(), distance.missing_gap())},
      {"--min-overlap", distance.has_min_overlap(), MinOverlapOf(distance)},
      {"--names", !settings.coordinate_names().empty(), ToValue(settings.coordinate_names())},
      {"--image-shape", !settings.image_shape().empty(), ImageShapeOf(settings)},
      {"--delta", index.has_delta(), index.delta()},
      {"--profile", index.profile() != v1::PROFILE_UNSPECIFIED, ProfileText(index.profile())},
      {"--epsilon", index.has_epsilon(), ValueIf(index.has_epsilon(), index.epsilon())},
      {"--center", settings.center(), settings.center()},
      {"--type", settings.element_type() != v1::ELEMENT_TYPE_UNSPECIFIED, ElementTypeText(settings.element_type())},
  };
}

std::string Text(const FlagValue& flag) {
  if (std::holds_alternative<bool>(flag.value)) return fmt::format("{}{}", flag.is_set ? "" : "no ", flag.flag);
  return fmt::format("{} {}", flag.flag,
                     std::holds_alternative<std::monostate>(flag.value) ? "none" : TableText(flag.value));
}

absl::Status Contradiction(std::string_view given, const v1::Collection& existing, std::string_view fixed) {
  return absl::InvalidArgumentError(
      fmt::format("{} contradicts collection '{}', which has {}; leave the flag out, or use a new name", given,
                  existing.name(), fixed));
}

// Merging alone would join the lists, and keep what a flag stands in place of.
v1::CollectionSettings Overridden(v1::CollectionSettings settings, const v1::CollectionSettings& flags) {
  if (!flags.coordinate_names().empty()) settings.clear_coordinate_names();
  if (!flags.image_shape().empty()) settings.clear_image_shape();
  const v1::Profile profile = flags.index().profile();
  if (profile != v1::PROFILE_UNSPECIFIED && profile != settings.index().profile()) settings.clear_index();
  const v1::Distance& given = flags.distance();
  v1::Distance& distance = *settings.mutable_distance();
  if (given.has_weights()) distance.clear_weights();
  if (!given.mask().empty()) distance.clear_mask();
  if (given.has_costs()) {
    distance.clear_dropped();
    distance.clear_costs();
  } else if (given.dropped_case() != v1::Distance::DROPPED_NOT_SET) {
    distance.clear_costs();
    distance.clear_budget();
  }
  settings.MergeFrom(flags);
  return settings;
}

}  // namespace

absl::Status CheckSparseFlags(const ImportCommand& command) {
  const v1::CollectionSettings& settings = command.settings;
  const files::FileOptions& reading = command.reading;
  for (const auto& [flag, is_set] : std::initializer_list<std::pair<std::string_view, bool>>{
           {"--names", !settings.coordinate_names().empty()},
           {"--image-shape", !settings.image_shape().empty()},
           {"--standardize", command.standardize},
           {"--profile", settings.index().profile() != v1::PROFILE_UNSPECIFIED},
           {"--epsilon", settings.index().has_epsilon()},
           {"--delta", settings.index().has_delta()},
           {"--type", settings.element_type() != v1::ELEMENT_TYPE_UNSPECIFIED},
           {"--missing", !reading.missing.empty()},
           {"--file-format", !reading.extension.empty()},
           {"--dataset", !reading.dataset.empty()},
           {"--id-column", !reading.table.id_column.empty()},
           {"--payload-columns", !reading.table.payload_columns.empty()},
           {"--skip-columns", !reading.table.skip_columns.empty()},
       }) {
    if (is_set) return absl::InvalidArgumentError(fmt::format("{} does not apply to ratings; leave it out", flag));
  }
  return absl::OkStatus();
}

absl::Status CheckDenseFlags(const ImportCommand& command) {
  if (!command.settings.center()) return absl::OkStatus();
  return absl::InvalidArgumentError("--center is for ratings; add --ratings, or leave it out");
}

absl::StatusOr<v1::CollectionSettings> NewSettings(const ImportCommand& command, const files::VectorFileInfo& info) {
  v1::CollectionSettings settings = info.settings ? Overridden(*info.settings, command.settings) : command.settings;
  if (info.dimension == 0) settings.set_element_type(v1::ELEMENT_TYPE_SPARSE);
  const size_t names = settings.coordinate_names_size();
  if (names > info.dimension) {
    return absl::InvalidArgumentError(
        fmt::format("--names has {} names for {} coordinates; if the first, {:?}, is a title or header, remove it",
                    names, info.dimension, settings.coordinate_names(0)));
  }
  if (names == 0) settings.mutable_coordinate_names()->Assign(info.names.begin(), info.names.end());
  if (settings.image_shape().empty() && IsImageShape(info.shape)) {
    settings.mutable_image_shape()->Assign(info.shape.begin(), info.shape.end());
  }
  settings.set_dimension(static_cast<uint32_t>(info.dimension));
  if (settings.element_type() == v1::ELEMENT_TYPE_UNSPECIFIED) {
    settings.set_element_type(info.holds_bytes ? v1::ELEMENT_TYPE_UINT8 : v1::ELEMENT_TYPE_FLOAT32);
  }
  if (settings.index().profile() == v1::PROFILE_GUARANTEED) {
    settings.mutable_index()->set_expected_points(
        std::max<uint64_t>(info.rows.value_or(0), settings.index().expected_points()));
  }
  if (command.standardize) {
    ASSIGN_OR_RETURN(const std::vector<double> weights, StandardizingWeights(command.file, command.reading));
    settings.mutable_distance()->clear_weights();
    settings.mutable_distance()->mutable_weights()->mutable_values()->Assign(weights.begin(), weights.end());
  }
  return settings;
}

absl::Status CheckFlagsAgree(const ImportCommand& command, const v1::Collection& existing) {
  const std::vector<FlagValue> given = AsFlags(command.settings);
  const std::vector<FlagValue> fixed = AsFlags(existing.settings());
  for (size_t i = 0; i < given.size(); ++i) {
    if (given[i].is_set && PlainText(given[i].value) != PlainText(fixed[i].value)) {
      return Contradiction(Text(given[i]), existing, Text(fixed[i]));
    }
  }
  if (!command.standardize) return absl::OkStatus();
  // A second file's spreads always differ a little from the first's, which is no reason to refuse it.
  if (existing.settings().distance().weights().values().empty())
    return Contradiction("--standardize", existing, "no weight for each column");
  Note("The collection keeps the weights that it was created with.");
  return absl::OkStatus();
}

void NoteIgnoredSettings(const files::VectorFileInfo& info, const v1::Collection& existing) {
  if (!info.settings || google::protobuf::util::MessageDifferencer::Equals(*info.settings, existing.settings())) return;
  Note(fmt::format("Collection '{}' exists and keeps its settings, which are not those in the file.", existing.name()));
}

}  // namespace robustnn::cli
