#include "server/wire_collections.h"

#include <cstdint>

#include "core/runtime/status_macros.h"
#include "fmt/core.h"
#include "server/printable.h"
#include "server/wire_distance.h"
#include "server/wire_vectors.h"

namespace robustnn::server {
namespace {

absl::StatusOr<Profile> ReadProfile(v1::Profile profile) {
  switch (profile) {
    case v1::PROFILE_UNSPECIFIED:
    case v1::PROFILE_FAST:
      return Profile::kFast;
    case v1::PROFILE_GUARANTEED:
      return Profile::kGuaranteed;
    default:
      return absl::InvalidArgumentError(fmt::format(
          "settings.index.profile is {}; use PROFILE_FAST or PROFILE_GUARANTEED", static_cast<int>(profile)));
  }
}

void WriteSettings(const CollectionSettings& settings, v1::CollectionSettings& out) {
  out.set_dimension(static_cast<uint32_t>(settings.dimension));
  out.set_element_type(WriteElementType(settings.element_type));
  WriteDistance(settings.distance, *out.mutable_distance());
  out.mutable_coordinate_names()->Assign(settings.coordinate_names.begin(), settings.coordinate_names.end());
  out.mutable_image_shape()->Assign(settings.image_shape.begin(), settings.image_shape.end());
  out.set_center(settings.center);
  v1::IndexSettings& index = *out.mutable_index();
  index.set_delta(settings.delta);
  index.set_profile(settings.profile == Profile::kGuaranteed ? v1::PROFILE_GUARANTEED : v1::PROFILE_FAST);
  if (settings.epsilon) index.set_epsilon(*settings.epsilon);
  index.set_expected_points(settings.expected_points);
}

void WriteGuarantee(const Guarantee& guarantee, v1::Guarantee& out) {
  out.set_points(guarantee.points);
  out.set_distance_factor(guarantee.distance_factor);
  out.set_budgets(guarantee.budgets);
  out.set_embeddings(guarantee.embeddings);
  out.set_memory_bytes(guarantee.memory_bytes);
}

}  // namespace

absl::StatusOr<CollectionSettings> ReadSettings(const v1::CollectionSettings& settings) {
  CollectionSettings read{.dimension = settings.dimension(), .distance = ReadDistance(settings.distance())};
  ASSIGN_OR_RETURN(read.element_type, ReadElementType(settings.element_type(), "settings.element_type"));
  read.coordinate_names.assign(settings.coordinate_names().begin(), settings.coordinate_names().end());
  read.image_shape.assign(settings.image_shape().begin(), settings.image_shape().end());
  read.center = settings.center();
  const v1::IndexSettings& index = settings.index();
  if (index.has_delta()) read.delta = index.delta();
  ASSIGN_OR_RETURN(read.profile, ReadProfile(index.profile()));
  if (index.has_epsilon()) read.epsilon = index.epsilon();
  read.expected_points = index.expected_points();
  return read;
}

void WriteRatings(const RatingSummary& ratings, v1::RatingSummary& out) {
  out.set_count(ratings.count);
  out.set_items(ratings.items);
  out.set_lowest(ratings.scale.lowest);
  out.set_highest(ratings.scale.highest);
  out.set_default_missing_gap(ratings.scale.missing_gap);
}

void WriteCollection(const CollectionInfo& info, v1::Collection& out) {
  out.set_name(info.name);
  out.mutable_aliases()->Assign(info.aliases.begin(), info.aliases.end());
  if (!info.damage.empty()) {
    // It may quote damaged bytes, and a client cannot parse a reply with a string that is not UTF-8.
    out.set_damage(Printable(info.damage));
    return;
  }
  WriteSettings(info.settings, *out.mutable_settings());
  out.set_ignore(info.ignore);
  out.set_points(info.points);
  out.set_indexed_points(info.indexed_points);
  out.set_deleted_points(info.deleted_points);
  out.set_segments(static_cast<uint32_t>(info.segments));
  out.set_embeddings(static_cast<uint32_t>(info.embeddings));
  out.set_memory_bytes(info.memory_bytes);
  out.set_indexing(info.indexing);
  out.set_indexing_progress(info.indexing_progress);
  out.set_indexing_error(info.indexing_error);
  if (info.ratings) WriteRatings(*info.ratings, *out.mutable_ratings());
  if (info.guarantee) WriteGuarantee(*info.guarantee, *out.mutable_guarantee());
}

}  // namespace robustnn::server
