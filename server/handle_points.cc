// The methods of points.proto.

#include <algorithm>
#include <string>
#include <utility>
#include <vector>

#include "core/runtime/refusal.h"
#include "core/runtime/status_macros.h"
#include "server/cluster/sharded_collection.h"
#include "server/handlers.h"
#include "server/wire_payload.h"
#include "server/wire_points.h"

namespace robustnn::server {
namespace {

size_t RowBytes(const CollectionSettings& settings) { return settings.dimension * ElementBytes(settings.element_type); }

// Bytes sent to a float32 collection grow fourfold. The engine refuses any other mismatch before copying.
size_t WidenedBytes(VectorsView sent, const CollectionSettings& settings) {
  const bool widened = sent.dimension == settings.dimension && sent.row_bytes() < RowBytes(settings);
  return widened ? sent.count * RowBytes(settings) : 0;
}

template <typename Response>
PointWriter WriterOf(const v1::ReadOptions& options, Response& response) {
  return options.packed() ? PointWriter(*response.mutable_packed(), !options.omit_payloads())
                          : PointWriter(*response.mutable_points());
}

absl::StatusOr<size_t> Delete(const Call& call, const v1::DeleteRequest& request, Collection& collection) {
  if (!request.has_filter()) {
    if (request.ids().empty()) return Invalid("nothing says what to delete; set ids or filter");
    return collection.Delete({request.ids().begin(), request.ids().end()});
  }
  if (!request.ids().empty()) return Invalid("ids and filter are both set; use one of them");
  ASSIGN_OR_RETURN(const Filter filter, ReadFilter(request.filter()));
  if (call.scatter != nullptr) return DeleteFromShards(*call.scatter, request);
  return collection.DeleteMatching(filter, call.cancellation);
}

}  // namespace

absl::Status Handle(const Call& call, const v1::UpsertRequest& request, v1::UpsertResponse& response) {
  ASSIGN_OR_RETURN(const auto collection, call.catalog.Find(request.collection()));
  ASSIGN_OR_RETURN(WirePoints points, ReadPoints(request, collection->names(), call.pass));
  const VectorsView vectors = points.vectors.view();
  RETURN_IF_ERROR(call.pass.Take((kWriteCopies - 1) * WidenedBytes(vectors, collection->settings())));
  ASSIGN_OR_RETURN(const Upserted upserted,
                   collection->Upsert(std::move(points.ids), vectors, points.payloads, call.cancellation));
  response.set_upserted(upserted.points);
  response.set_replaced(upserted.replaced);
  return absl::OkStatus();
}

absl::Status Handle(const Call& call, const v1::PatchRequest& request, v1::PatchResponse& response) {
  ASSIGN_OR_RETURN(const auto collection, call.catalog.Find(request.collection()));
  ASSIGN_OR_RETURN(const WirePoints patches, ReadPatches(request, call.pass));
  ASSIGN_OR_RETURN(const Patched patched, collection->Patch(patches.ids, patches.vectors.view(), call.cancellation));
  response.set_patched(patched.points);
  response.set_created(patched.created);
  response.set_overwritten(patched.overwritten);
  return absl::OkStatus();
}

absl::Status Handle(const Call& call, const v1::DeleteRequest& request, v1::DeleteResponse& response) {
  ASSIGN_OR_RETURN(const auto collection, call.catalog.Find(request.collection()));
  ASSIGN_OR_RETURN(const size_t deleted, Delete(call, request, *collection));
  response.set_deleted(deleted);
  return absl::OkStatus();
}

absl::Status Handle(const Call& call, const v1::GetRequest& request, v1::GetResponse& response) {
  ASSIGN_OR_RETURN(const auto collection, call.catalog.Find(request.collection()));
  const ReadOptions read = ReadOptionsOf(request.options());
  const std::vector<std::string> ids(request.ids().begin(), request.ids().end());
  const size_t vector_bytes = read.vectors ? ids.size() * RowBytes(collection->settings()) : 0;
  RETURN_IF_ERROR(call.pass.Take(std::min(vector_bytes, limits::kMessageBytes)));
  ASSIGN_OR_RETURN(FoundPoints found, call.scatter != nullptr
                                          ? ShardedCollection(call, request.collection(), *collection).Get(ids, read)
                                          : collection->Get(ids, read));
  RETURN_IF_ERROR(WriterOf(request.options(), response).Write(found.points, call.pass));
  for (std::string& id : found.missing) response.add_missing(std::move(id));
  return absl::OkStatus();
}

absl::Status Handle(const Call& call, const v1::CountRequest& request, v1::CountResponse& response) {
  ASSIGN_OR_RETURN(const auto collection, call.catalog.Find(request.collection()));
  ASSIGN_OR_RETURN(const auto filter, FilterOf(request));
  ASSIGN_OR_RETURN(const size_t count, call.scatter != nullptr
                                           ? ShardedCollection(call, request.collection(), *collection).Count(request)
                                           : collection->Count(filter, call.cancellation));
  response.set_count(count);
  return absl::OkStatus();
}

absl::Status Handle(const Call& call, const v1::ScrollRequest& request, v1::ScrollResponse& response) {
  ASSIGN_OR_RETURN(const auto collection, call.catalog.Find(request.collection()));
  ASSIGN_OR_RETURN(const ScrollOptions options, ScrollOptionsOf(request));
  ASSIGN_OR_RETURN(const Page page,
                   call.scatter != nullptr
                       ? ShardedCollection(call, request.collection(), *collection).Scroll(request, options)
                       : collection->Scroll(options, call.cancellation));
  PointWriter writer = WriterOf(request.options(), response);
  absl::Status status = writer.Write(page.points, call.pass);
  if (!status.ok() && writer.written() == 0) return status;
  // A page that memory cuts short is still a page.
  response.set_next(status.ok() ? page.next : page.points.ids[writer.written() - 1]);
  return absl::OkStatus();
}

}  // namespace robustnn::server
