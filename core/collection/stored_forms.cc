#include "core/collection/stored_forms.h"

#include <fmt/core.h>

#include <cereal/archives/binary.hpp>
#include <cereal/types/map.hpp>
#include <cereal/types/optional.hpp>
#include <cereal/types/string.hpp>
#include <cereal/types/variant.hpp>
#include <cereal/types/vector.hpp>
#include <sstream>

#include "core/runtime/status_macros.h"

namespace robustnn {

// NOLINTBEGIN(readability-identifier-naming): the name that cereal looks for.
void serialize(auto& archive, IgnoreShare& share) { archive(share.value); }
void serialize(auto& /*archive*/, SkipMissing& /*skip*/) {}
void serialize(auto& archive, PerCoordinate& numbers) { archive(numbers.values, numbers.named); }

void serialize(auto& archive, Distance& distance) {
  archive(distance.p, distance.ignore, distance.costs, distance.budget, distance.weights, distance.mask,
          distance.missing_gap, distance.min_overlap);
}

void serialize(auto& archive, CollectionSettings& settings) {
  archive(settings.dimension, settings.element_type, settings.distance, settings.delta, settings.profile,
          settings.epsilon, settings.expected_points, settings.coordinate_names, settings.image_shape, settings.center);
}

void serialize(auto& archive, Tuning& tuning) {
  archive(tuning.stamp, tuning.type, tuning.data, tuning.distance, tuning.demand.limit, tuning.demand.recall,
          tuning.remoteness);
}
// NOLINTEND(readability-identifier-naming)

namespace {

std::string Encode(const auto& value) {
  std::ostringstream out;
  cereal::BinaryOutputArchive archive(out);
  archive(value);
  return std::move(out).str();
}

template <class Value>
absl::StatusOr<Value> Decode(const std::string& encoded, std::string_view what) {
  try {
    std::istringstream in(encoded);
    cereal::BinaryInputArchive archive(in);
    Value value;
    archive(value);
    return value;
  } catch (const std::exception& error) {
    return absl::DataLossError(fmt::format("the stored {} cannot be read: {}", what, error.what()));
  }
}

}  // namespace

std::string EncodeSettings(const CollectionSettings& settings) { return Encode(settings); }

std::string EncodeTuning(const Tuning& tuning) { return Encode(tuning); }

absl::StatusOr<CollectionSettings> DecodeSettings(const std::string& encoded) {
  return Decode<CollectionSettings>(encoded, "settings");
}

absl::StatusOr<Tuning> DecodeTuning(const std::string& encoded, const Schema& schema) {
  ASSIGN_OR_RETURN(Tuning tuning, Decode<Tuning>(encoded, "tuning"));
  ASSIGN_OR_RETURN(tuning.demand.distance, Resolve(tuning.distance, schema.names, schema.distance));
  return tuning;
}

}  // namespace robustnn
