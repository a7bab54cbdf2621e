#include "client/cli/import.h"

#include <algorithm>
#include <chrono>
#include <memory>
#include <utility>
#include <vector>

#include "client/cli/batches.h"
#include "client/cli/import_settings.h"
#include "client/cli/progress.h"
#include "client/cli/queries.h"
#include "client/files/vector_file.h"
#include "core/runtime/status_macros.h"
#include "fmt/format.h"

namespace robustnn::cli {
namespace {

void NoteGuarantee(const v1::Collection& collection) {
  if (!collection.has_guarantee()) return;
  const v1::Guarantee& guarantee = collection.guarantee();
  constexpr double kMebibyte = 1 << 20;
  Note(
      fmt::format("Guaranteed profile: {} points take {} embeddings and about {:.1f} MiB. With --bicriteria, a search "
                  "drops {:.3g} times as much and is within {:.3g} times the nearest distance.",
                  guarantee.points(), guarantee.embeddings(), static_cast<double>(guarantee.memory_bytes()) / kMebibyte,
                  guarantee.budgets(), guarantee.distance_factor()));
}

class Importer {
 public:
  Importer(const ImportCommand& command, const client::Client& client, files::VectorReader& reader)
      : command_(command),
        client_(client),
        reader_(reader),
        info_(reader.info()),
        uploader_(client.StartUpload(command.collection)) {}

  // Stores every row. An error says what was stored before it.
  absl::StatusOr<client::Upserted> Store() {
    if (info_.has_ids && command_.first_id) {
      return absl::InvalidArgumentError("--first-id numbers rows, but the file has its own ids; leave the flag out");
    }
    RETURN_IF_ERROR(CreateOrCheckCollection());
    absl::Status status = SendRows();
    // If the file is at fault, the batches on their way are still sound. If one fails, its error is the earlier.
    if (absl::Status sent = uploader_.Finish(); !sent.ok()) status = std::move(sent);
    if (created_ && uploader_.stored().replaced > 0) Note("Some rows repeat an id, and only the last of each is kept.");
    if (status.ok()) return uploader_.stored();
    return absl::Status(status.code(), fmt::format("{}\n{}", std::string(status.message()), Settle(status)));
  }

 private:
  absl::Status CreateOrCheckCollection() {
    absl::StatusOr<v1::Collection> state = client_.DescribeCollection(command_.collection);
    if (absl::IsNotFound(state.status())) {
      ASSIGN_OR_RETURN(const v1::CollectionSettings settings, NewSettings(command_, info_));
      state = client_.CreateCollection(command_.collection, settings);
      created_ = state.ok();
      // Another import may have created it meanwhile.
      if (absl::IsAlreadyExists(state.status())) state = client_.DescribeCollection(command_.collection);
    }
    RETURN_IF_ERROR(state.status());
    points_before_ = state->points();
    if (!created_) return CheckFlagsAgree(command_, *state);
    NoteGuarantee(*state);
    return absl::OkStatus();
  }

  absl::Status SendRows() {
    if (info_.rows) RETURN_IF_ERROR(CheckNumbersAreFree(0, *info_.rows));
    Progress progress("Importing");
    for (size_t first = 0;;) {
      ASSIGN_OR_RETURN(files::VectorBatch batch, reader_.Read(BatchRows(info_)));
      if (batch.rows() == 0) return absl::OkStatus();
      if (!info_.rows) RETURN_IF_ERROR(CheckNumbersAreFree(first, first + batch.rows()));
      for (std::string& id : batch.ids) id.insert(0, command_.id_prefix);
      if (!info_.has_ids) batch.ids = NumberedIds(first, first + batch.rows());
      if (info_.ids_are_index && !command_.replace && points_before_ > 0) {
        RETURN_IF_ERROR(
            CheckAreFree(batch.ids, "the file's ids are its unnamed first column", "or another --id-column"));
      }
      RETURN_IF_ERROR(uploader_.Add({.ids = batch.ids, .vectors = View(batch), .payloads = batch.payloads}));
      first += batch.rows();
      progress.Update(first, info_.rows);
    }
  }

  std::vector<std::string> NumberedIds(size_t first_row, size_t end_row) const {
    std::vector<std::string> ids(end_row - first_row, command_.id_prefix);
    for (size_t i = 0; i < ids.size(); ++i) ids[i] += fmt::to_string(command_.first_id.value_or(0) + first_row + i);
    return ids;
  }

  // Every file numbers its rows alike, so a number that is taken most likely belongs to other data.
  absl::Status CheckNumbersAreFree(size_t first_row, size_t end_row) const {
    if (info_.has_ids || command_.replace || points_before_ == 0) return absl::OkStatus();
    constexpr size_t kIdsPerCall = 50'000;
    const std::string advice = fmt::format("or an unused range such as --first-id {}", points_before_);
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
    const bool lost = absl::IsUnavailable(failure) || absl::IsDeadlineExceeded(failure) || absl::IsCancelled(failure);
    if (lost && uploader_.unconfirmed() > 0) {
      return fmt::format("{} for certain; the next {} were sent but not confirmed.", outcome, uploader_.unconfirmed());
    }
    if (created_ && stored.rows == 0 && DropIfEmpty()) outcome += ", and the new collection was dropped";
    return outcome + ".";
  }

  // Another import may have filled it meanwhile.
  bool DropIfEmpty() const {
    const absl::StatusOr<v1::Collection> state = client_.DescribeCollection(command_.collection);
    return state.ok() && state->points() == 0 && client_.DropCollection(command_.collection).ok();
  }

  const ImportCommand& command_;
  const client::Client& client_;
  files::VectorReader& reader_;
  const files::VectorFileInfo info_;
  client::Uploader uploader_;
  bool created_ = false;
  uint64_t points_before_ = 0;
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

absl::StatusOr<v1::Collection> AwaitIndex(const ImportCommand& command, const client::Client& client) {
  if (command.no_wait) return client.DescribeCollection(command.collection);
  Progress progress("Indexing");
  return client.WaitUntilIndexed(command.collection, [&](double share) { progress.Update(share); });
}

}  // namespace

absl::Status Run(const ImportCommand& command, const client::Client& client, const Output& output) {
  const auto start = std::chrono::steady_clock::now();
  ASSIGN_OR_RETURN(const std::unique_ptr<files::VectorReader> reader,
                   files::OpenVectorFile(command.file, command.reading));
  NoteReading(command.file, reader->info());
  ASSIGN_OR_RETURN(const ImportCommand completed, WithHeadersFollowed(command, client, reader->info()));
  ASSIGN_OR_RETURN(const client::Upserted stored, Importer(completed, client, *reader).Store());

  const absl::StatusOr<v1::Collection> state = AwaitIndex(command, client);
  if (!state.ok()) {
    return {state.status().code(),
            fmt::format("{}\nEvery row of the file was stored before that.", std::string(state.status().message()))};
  }
  return PrintRecord(output, {
                                 {"collection", command.collection},
                                 {"imported", stored.rows},
                                 {"replaced", stored.replaced},
                                 {"points", state->points()},
                                 {"embeddings", uint64_t{state->embeddings()}},
                                 {"indexing", state->indexing()},
                                 {"seconds", SecondsSince(start)},
                             });
}

}  // namespace robustnn::cli
