#include "server/wire_collections.h"

#include <cstdint>
#include <variant>

#include "core/runtime/status_macros.h"
#include "server/wire_vectors.h"

namespace robustnn::server {
namespace {

void WriteDistance(const Distance& distance, v1::Distance& out) {
  if (distance.p) out.set_p(*distance.p);
  if (const auto* count = std::get_if<uint32_t>(&distance.ignore)) out.set_ignore(*count);
  if (const auto* share = std::get_if<IgnoreShare>(&distance.ignore)) out.set_ignore_share(share->value);
}

void WriteSettings(const CollectionSettings& settings, v1::CollectionSettings& out) {
  out.set_dimension(static_cast<uint32_t>(settings.dimension));
  out.set_element_type(settings.element_type == ElementType::kUint8 ? v1::ELEMENT_TYPE_UINT8
                                                                    : v1::ELEMENT_TYPE_FLOAT32);
  WriteDistance(settings.distance, *out.mutable_distance());
  out.mutable_index()->set_delta(settings.delta);
}

}  // namespace

Distance ReadDistance(const v1::Distance& distance) {
  Distance read;
  if (distance.has_p()) read.p = distance.p();
  if (distance.has_ignore()) read.ignore = distance.ignore();
  if (distance.has_ignore_share()) read.ignore = IgnoreShare{distance.ignore_share()};
  return read;
}

absl::StatusOr<CollectionSettings> ReadSettings(const v1::CollectionSettings& settings) {
  CollectionSettings read{.dimension = settings.dimension(), .distance = ReadDistance(settings.distance())};
  ASSIGN_OR_RETURN(read.element_type, ReadElementType(settings.element_type(), "settings.element_type"));
  if (settings.index().has_delta()) read.delta = settings.index().delta();
  return read;
}

void WriteCollection(const CollectionInfo& info, v1::Collection& out) {
  out.set_name(info.name);
  WriteSettings(info.settings, *out.mutable_settings());
  out.set_points(info.points);
  out.set_indexed_points(info.indexed_points);
  out.set_segments(static_cast<uint32_t>(info.segments));
  out.set_embeddings(static_cast<uint32_t>(info.embeddings));
  out.set_memory_bytes(info.memory_bytes);
  out.set_indexing(info.indexing);
  out.set_indexing_progress(info.indexing_progress);
  out.set_indexing_error(info.indexing_error);
}

}  // namespace robustnn::server
