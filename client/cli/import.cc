#include "client/cli/import.h"

#include <algorithm>
#include <chrono>
#include <future>
#include <memory>
#include <vector>

#include "client/cli/batches.h"
#include "client/cli/import_settings.h"
#include "client/cli/progress.h"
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
      : command_(command), client_(client), reader_(reader), info_(reader.info()) {}

  // Stores every row. An error says what was stored before it.
  absl::Status Store() {
    RETURN_IF_ERROR(CreateOrCheckCollection());
    absl::Status status = SendRows();
    if (status.ok()) return status;
    return {status.code(), fmt::format("{}{}\n{}", std::string(status.message()), Advice(status), Settle(status))};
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

  // Reads each batch while the one before it is being sent.
  absl::Status SendRows() {
    const auto read = [this] { return reader_.Read(BatchRows(info_)); };
    Progress progress("Importing");
    ASSIGN_OR_RETURN(files::VectorBatch batch, read());
    while (batch.rows() > 0) {
      auto next = std::async(std::launch::async, read);
      const absl::Status sent = client_.AddPoints(command_.collection, NextIds(batch.rows()), View(batch));
      RETURN_IF_ERROR(client::InBatchFrom(stored_, sent));
      stored_ += batch.rows();
      progress.Update(stored_, info_.rows);
      ASSIGN_OR_RETURN(batch, next.get());
    }
    return absl::OkStatus();
  }

  std::vector<std::string> NextIds(size_t count) const {
    std::vector<std::string> ids(count, command_.id_prefix);
    for (size_t i = 0; i < count; ++i) ids[i] += fmt::to_string(command_.first_id + stored_ + i);
    return ids;
  }

  std::string Advice(const absl::Status& failure) const {
    if (!absl::IsAlreadyExists(failure)) return "";
    return fmt::format("\nIds are row numbers. Give a further file its own with --id-prefix TEXT or --first-id {}.",
                       points_before_);
  }

  // Takes back a collection that was created for nothing, and says what the failure left behind.
  std::string Settle(const absl::Status& failure) const {
    std::string outcome = stored_ == 0
                              ? "No points were stored"
                              : fmt::format("The first {} of the file's {} rows were stored", stored_, info_.rows);
    if (absl::IsUnavailable(failure) || absl::IsDeadlineExceeded(failure) || absl::IsCancelled(failure)) {
      const size_t in_flight = std::min(BatchRows(info_), info_.rows - stored_);
      return fmt::format("{} for certain; the next {} were sent but not confirmed.", outcome, in_flight);
    }
    if (created_ && stored_ == 0 && DropIfEmpty()) outcome += ", and the new collection was dropped";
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
  bool created_ = false;
  uint64_t points_before_ = 0;
  size_t stored_ = 0;
};

absl::StatusOr<v1::Collection> AwaitIndex(const ImportCommand& command, const client::Client& client) {
  if (command.no_wait) return client.DescribeCollection(command.collection);
  Progress progress("Indexing");
  return client.WaitUntilIndexed(command.collection, [&](double share) { progress.Update(share); });
}

}  // namespace

absl::Status Run(const ImportCommand& command, const client::Client& client, const Output& output) {
  const auto start = std::chrono::steady_clock::now();
  ASSIGN_OR_RETURN(const std::unique_ptr<files::VectorReader> reader, files::OpenVectorFile(command.file));
  const files::VectorFileInfo& info = reader->info();
  Note(fmt::format("{}: {} of dimension {} ({}).", command.file, Counted(info.rows, "vector", "vectors"),
                   info.dimension, info.format));
  RETURN_IF_ERROR(Importer(command, client, *reader).Store());

  const absl::StatusOr<v1::Collection> state = AwaitIndex(command, client);
  if (!state.ok()) {
    return {state.status().code(),
            fmt::format("{}\nEvery row of the file was stored before that.", std::string(state.status().message()))};
  }
  return PrintRecord(output, {
                                 {"collection", command.collection},
                                 {"imported", info.rows},
                                 {"points", state->points()},
                                 {"embeddings", uint64_t{state->embeddings()}},
                                 {"indexing", state->indexing()},
                                 {"seconds", SecondsSince(start)},
                             });
}

}  // namespace robustnn::cli
