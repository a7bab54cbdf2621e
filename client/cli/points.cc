#include "client/cli/points.h"

#include <algorithm>
#include <span>

#include "client/cli/flag_values.h"
#include "client/cli/progress.h"
#include "client/cli/value_text.h"
#include "client/cpp/point_json.h"
#include "core/runtime/status_macros.h"
#include "fmt/format.h"

namespace robustnn::cli {
namespace {

Value ValuesOf(const v1::Vector& vector) {
  if (client::IsSparse(vector)) return client::RatingsOf(vector);
  return client::Coordinates(vector);
}

Record ToRecord(const v1::Point& point, const v1::ReadOptions& read) {
  Record record = {{"id", point.id()}};
  if (!read.omit_vectors()) record.push_back({"vector", ValuesOf(point.vector())});
  record.push_back({"payload", JsonObject{client::PayloadJson(point.payload())}});
  return record;
}

std::vector<Record> ToRecords(const google::protobuf::RepeatedPtrField<v1::Point>& points,
                              const v1::ReadOptions& read) {
  std::vector<Record> records;
  records.reserve(points.size());
  for (const v1::Point& point : points) records.push_back(ToRecord(point, read));
  return records;
}

// A misspelt field under $not or ne matches every point.
absl::Status CheckSomeAreLeft(const DeleteCommand& command, const client::Client& client) {
  ASSIGN_OR_RETURN(const uint64_t points, client.Count(command.collection));
  ASSIGN_OR_RETURN(const uint64_t matches, client.Count(command.collection, command.filter));
  if (matches == 0 || matches < points) return absl::OkStatus();
  return absl::InvalidArgumentError(
      fmt::format("--filter matches every point of '{}' ({}), so nothing was deleted; add --all if that is meant",
                  command.collection, matches));
}

absl::StatusOr<uint64_t> Delete(const DeleteCommand& command, const client::Client& client) {
  if (!command.ids.empty()) return client.Delete(command.collection, command.ids);
  if (!command.all) {
    if (!command.filter) return absl::InvalidArgumentError("say what to delete: give ids, --filter or --all");
    RETURN_IF_ERROR(CheckSomeAreLeft(command, client));
  }
  v1::Filter everything;
  everything.mutable_all();
  return client.Delete(command.collection, command.filter.value_or(everything));
}

}  // namespace

absl::Status Run(const UpsertCommand& command, const client::Client& client, const Output& output) {
  if (command.vector.empty() && command.ratings.empty())
    return absl::InvalidArgumentError("--vector is required, or --ratings for a sparse collection");
  v1::Point point;
  point.set_id(command.id);
  *point.mutable_vector() =
      command.vector.empty() ? client::ToVector(command.ratings) : client::Vectors(command.vector).ToVector();
  *point.mutable_payload() = command.payload.fields();
  ASSIGN_OR_RETURN(const client::Upserted upserted, client.Upsert(command.collection, std::span(&point, 1)));
  return PrintRecord(output, {{"upserted", upserted.rows}, {"replaced", upserted.replaced}});
}

absl::Status Run(const PatchCommand& command, const client::Client& client, const Output& output) {
  if (command.patch.set().empty() && command.patch.clear().empty())
    return absl::InvalidArgumentError("say what to change: give --set or --clear");
  ASSIGN_OR_RETURN(const v1::PatchResponse response, client.Patch(command.collection, std::span(&command.patch, 1)));
  return PrintRecord(
      output,
      {{"patched", response.patched()}, {"created", response.created()}, {"overwritten", response.overwritten()}});
}

absl::Status Run(const DeleteCommand& command, const client::Client& client, const Output& output) {
  ASSIGN_OR_RETURN(const uint64_t deleted, Delete(command, client));
  return PrintRecord(output, {{"deleted", deleted}});
}

absl::Status Run(const GetCommand& command, const client::Client& client, const Output& output) {
  ASSIGN_OR_RETURN(const v1::GetResponse response, client.Get(command.collection, command.ids, command.read));
  RETURN_IF_ERROR(PrintList(output, ToRecord({}, command.read), ToRecords(response.points(), command.read)));
  if (response.missing().empty()) return absl::OkStatus();
  return absl::NotFoundError(fmt::format("'{}' has no point with {}: {}", command.collection,
                                         response.missing_size() == 1 ? "this id" : "these ids",
                                         TableText(ToValue(response.missing()))));
}

absl::Status Run(const CountCommand& command, const client::Client& client, const Output& output) {
  ASSIGN_OR_RETURN(const uint64_t count, client.Count(command.collection, command.filter));
  return PrintRecord(output, {{"count", count}});
}

absl::Status Run(const ScrollCommand& command, const client::Client& client, const Output& output) {
  v1::ScrollRequest request;
  request.set_collection(command.collection);
  if (command.filter) *request.mutable_filter() = *command.filter;
  request.set_after(command.after);
  *request.mutable_options() = command.read;
  ListPrinter printer(output, ToRecord({}, command.read));
  uint32_t wanted = command.limit;
  do {
    request.set_limit(std::min<uint32_t>(wanted, limits::kBatchPoints));
    ASSIGN_OR_RETURN(const v1::ScrollResponse page, client.Scroll(request));
    RETURN_IF_ERROR(printer.Append(ToRecords(page.points(), command.read)));
    wanted -= page.points_size();
    request.set_after(page.next());
  } while (wanted > 0 && !request.after().empty());
  RETURN_IF_ERROR(printer.Finish());
  if (!request.after().empty()) Note(fmt::format("More follow; go on with --after {}", TableText(request.after())));
  return absl::OkStatus();
}

}  // namespace robustnn::cli
