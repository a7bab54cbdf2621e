#include "client/cli/import.h"

#include <algorithm>
#include <chrono>
#include <memory>
#include <utility>
#include <vector>

#include "client/cli/batches.h"
#include "client/cli/flag_values.h"
#include "client/cli/import_ratings.h"
#include "client/cli/import_settings.h"
#include "client/cli/import_target.h"
#include "client/cli/progress.h"
#include "client/cli/queries.h"
#include "client/files/vector_file.h"
#include "core/runtime/status_macros.h"
#include "fmt/format.h"

namespace robustnn::cli {
namespace {

class Importer {
 public:
  Importer(const ImportCommand& command, const client::Client& client, files::VectorReader& reader)
      : command_(command),
        client_(client),
        reader_(reader),
        info_(reader.info()),
        uploader_(client.StartUpload(command.collection)),
        target_(command, client) {}

  // Stores every row. An error says what was stored before it.
  absl::StatusOr<client::Upserted> Store() {
    if (info_.has_ids && command_.first_id) {
      return absl::InvalidArgumentError("--first-id numbers rows, but the file has its own ids; leave the flag out");
    }
    RETURN_IF_ERROR(target_.CreateOrCheck(info_));
    absl::Status status = SendRows();
    // If the file is at fault, the batches on their way are still sound. If one fails, its error is the earlier.
    if (absl::Status sent = uploader_.Finish(); !sent.ok()) status = std::move(sent);
    if (target_.created() && uploader_.stored().replaced > 0)
      Note("Some rows repeat an id, and only the last of each is kept.");
    if (status.ok()) return uploader_.stored();
    return absl::Status(status.code(), fmt::format("{}\n{}", std::string(status.message()), Settle(status)));
  }

 private:
  absl::Status SendRows() {
    if (info_.rows) RETURN_IF_ERROR(CheckNumbersAreFree(0, *info_.rows));
    Progress progress("Importing");
    for (size_t first = 0;;) {
      ASSIGN_OR_RETURN(files::VectorBatch batch, reader_.Read(BatchRows(info_)));
      if (batch.rows() == 0) return absl::OkStatus();
      if (!info_.rows) RETURN_IF_ERROR(CheckNumbersAreFree(first, first + batch.rows()));
      for (std::string& id : batch.ids) id.insert(0, command_.id_prefix);
      if (!info_.has_ids) batch.ids = NumberedIds(first, first + batch.rows());
      if (info_.ids_are_index && !command_.replace && target_.points_before() > 0) {
        RETURN_IF_ERROR(
            CheckAreFree(batch.ids, "the file's ids are its unnamed first column", "or another --id-column"));
      }
      RETURN_IF_ERROR(Upload(batch));
      first += batch.rows();
      progress.Update(first, info_.rows);
    }
  }

  absl::Status Upload(const files::VectorBatch& batch) {
    if (batch.sparse.empty())
      return uploader_.Add({.ids = batch.ids, .vectors = View(batch), .payloads = batch.payloads});
    std::vector<v1::Point> points(batch.rows());
    for (size_t row = 0; row < points.size(); ++row) {
      points[row].set_id(batch.ids[row]);
      *points[row].mutable_vector() = batch.sparse[row];
      *points[row].mutable_payload() = batch.payloads[row].fields();
    }
    return uploader_.Add(points);
  }

  std::vector<std::string> NumberedIds(size_t first_row, size_t end_row) const {
    std::vector<std::string> ids(end_row - first_row, command_.id_prefix);
    for (size_t i = 0; i < ids.size(); ++i) ids[i] += fmt::to_string(command_.first_id.value_or(0) + first_row + i);
    return ids;
  }

  // Every file numbers its rows alike, so a number that is taken most likely belongs to other data.
  absl::Status CheckNumbersAreFree(size_t first_row, size_t end_row) const {
    if (info_.has_ids || command_.replace || target_.points_before() == 0) return absl::OkStatus();
    constexpr size_t kIdsPerCall = 50'000;
    const std::string advice = fmt::format("or an unused range such as --first-id {}", target_.points_before());
    for (size_t row = first_row; row < end_row; row += kIdsPerCall) {
      RETURN_IF_ERROR(CheckAreFree(NumberedIds(row, std::min(row + kIdsPerCall, end_row)),
                                   "the file has no ids, so its rows are numbered", advice));
    }
    return absl::OkStatus();
  }

  absl::Status CheckAreFree(std::span<const std::string> ids, std::string_view origin, std::string_view advice) const {
    v1::ReadOptions only_ids;
    only_ids.set_omit_vectors(true);
    only_ids.set_omit_payloads(true);
    ASSIGN_OR_RETURN(const v1::GetResponse found, client_.Get(command_.collection, ids, only_ids));
    if (found.points().empty()) return absl::OkStatus();
    return absl::AlreadyExistsError(
        fmt::format("{}, and '{}' already has a point {:?}\nAdd the rows with --id-prefix TEXT {}, or overwrite those "
                    "points with --replace.",
                    origin, command_.collection, found.points(0).id(), advice));
  }

  // Takes back a collection that was created for nothing, and says what the failure left behind.
  std::string Settle(const absl::Status& failure) const {
    const client::Upserted& stored = uploader_.stored();
    std::string outcome = "No points were stored";
    if (stored.rows > 0) {
      outcome = fmt::format("The first {} of the file's {}rows were stored", stored.rows,
                            info_.rows ? fmt::format("{} ", *info_.rows) : "");
    }
    if (stored.replaced > 0) outcome += fmt::format(" ({} in place of other points)", stored.replaced);
    if (MayHaveBeenStored(failure) && uploader_.unconfirmed() > 0) {
      return fmt::format("{} for certain; the next {} were sent but not confirmed.", outcome, uploader_.unconfirmed());
    }
    if (stored.rows == 0 && target_.DropIfNewAndEmpty()) outcome += ", and the new collection was dropped";
    return outcome + ".";
  }

  const ImportCommand& command_;
  const client::Client& client_;
  files::VectorReader& reader_;
  const files::VectorFileInfo info_;
  client::Uploader uploader_;
  ImportTarget target_;
};

// The headers of --costs and --weights may refer to the names in that of the file.
absl::StatusOr<ImportCommand> WithHeadersFollowed(ImportCommand command, const client::Client& client,
                                                  const files::VectorFileInfo& info) {
  auto names = command.settings.coordinate_names();
  if (names.empty()) names.Assign(info.names.begin(), info.names.end());
  RETURN_IF_ERROR(
      FollowHeaders(command.headers, client, command.collection, names, *command.settings.mutable_distance()));
  return command;
}

absl::StatusOr<Record> ImportPoints(const ImportCommand& command, const client::Client& client,
                                    files::VectorReader& reader) {
  RETURN_IF_ERROR(reader.info().dimension == 0 ? CheckSparseFlags(command) : CheckDenseFlags(command));
  NoteReading(command.file, reader.info());
  ASSIGN_OR_RETURN(const ImportCommand completed, WithHeadersFollowed(command, client, reader.info()));
  ASSIGN_OR_RETURN(const client::Upserted stored, Importer(completed, client, reader).Store());
  return Record{{"imported", stored.rows}, {"replaced", stored.replaced}};
}

absl::StatusOr<bool> ExpectsRatings(const ImportCommand& command, const client::Client& client) {
  if (command.ratings) return true;
  const absl::StatusOr<v1::Collection> state = client.DescribeCollection(command.collection);
  if (absl::IsNotFound(state.status())) return false;
  RETURN_IF_ERROR(state.status());
  return IsSparse(state->settings());
}

// Stores the file, and returns what there is to say about that.
absl::StatusOr<Record> ImportFile(const ImportCommand& command, const client::Client& client) {
  ASSIGN_OR_RETURN(const bool sparse, ExpectsRatings(command, client));
  files::FileOptions reading = command.reading;
  reading.may_be_empty = true;
  if (!sparse) {
    ASSIGN_OR_RETURN(const std::unique_ptr<files::VectorReader> reader, files::OpenVectorFile(command.file, reading));
    return ImportPoints(command, client, *reader);
  }
  RETURN_IF_ERROR(CheckSparseFlags(command));
  ASSIGN_OR_RETURN(const files::SparseFile file, files::OpenSparseFile(command.file, reading));
  if (const auto* table = std::get_if<files::RatingTable>(&file)) return ImportRatings(command, client, *table);
  return ImportPoints(command, client, *std::get<std::unique_ptr<files::VectorReader>>(file));
}

absl::StatusOr<v1::Collection> AwaitIndex(const ImportCommand& command, const client::Client& client) {
  if (command.no_wait) return client.DescribeCollection(command.collection);
  Progress progress("Indexing");
  return client.WaitUntilIndexed(command.collection, [&](double share) { progress.Update(share); });
}

}  // namespace

absl::Status Run(const ImportCommand& command, const client::Client& client, const Output& output) {
  const auto start = std::chrono::steady_clock::now();
  ASSIGN_OR_RETURN(Record record, ImportFile(command, client));
  const absl::StatusOr<v1::Collection> state = AwaitIndex(command, client);
  if (!state.ok()) {
    return {state.status().code(),
            fmt::format("{}\nEvery row of the file was stored before that.", std::string(state.status().message()))};
  }
  record.insert(record.begin(), {"collection", command.collection});
  record.push_back({"points", state->points()});
  if (!IsSparse(state->settings())) record.push_back({"embeddings", uint64_t{state->embeddings()}});
  record.insert(record.end(), {{"indexing", state->indexing()}, {"seconds", SecondsSince(start)}});
  return PrintRecord(output, record);
}

}  // namespace robustnn::cli
