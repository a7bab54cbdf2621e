#include "client/cli/import_ratings.h"

#include <algorithm>
#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include "client/cli/import_target.h"
#include "client/cli/progress.h"
#include "client/cli/queries.h"
#include "core/runtime/status_macros.h"
#include "fmt/format.h"

namespace robustnn::cli {
namespace {

constexpr size_t kCallBytes = size_t{2} << 20;
constexpr size_t kCallUsers = 10'000;

template <typename Number>
void AppendBytes(Number number, std::string& bytes) {
  bytes.append(reinterpret_cast<const char*>(&number), sizeof(number));
}

// Sends whole users, a call at a time.
class RatingSender {
 public:
  RatingSender(const ImportCommand& command, const client::Client& client, const files::RatingTable& table)
      : command_(command), client_(client), table_(table) {}

  absl::Status SendAll() {
    Progress progress("Importing");
    for (size_t most = kCallUsers; stored_users_ < table_.users.size();) {
      Call call = NextCall(most);
      const absl::StatusOr<v1::PatchResponse> response =
          client_.Patch(command_.collection, call.ids, std::move(call.ratings));
      // With the ratings that they already have, these users may be more than one call can rewrite.
      const bool refused = absl::IsInvalidArgument(response.status()) || absl::IsResourceExhausted(response.status());
      if (refused && call.ids.size() > 1) {
        most = call.ids.size() / 2;
        continue;
      }
      RETURN_IF_ERROR(response.status());
      stored_users_ += call.ids.size();
      overwritten_ += response->overwritten();
      progress.Update(table_.starts[stored_users_], table_.ratings.size());
    }
    return absl::OkStatus();
  }

  size_t stored_users() const { return stored_users_; }
  uint64_t overwritten() const { return overwritten_; }

 private:
  struct Call {
    std::vector<std::string> ids;
    v1::SparseVectors ratings;
  };

  Call NextCall(size_t most_users) const {
    Call call;
    // For each item of the file, its place among those of the call, counted from 1.
    std::vector<uint32_t> places(table_.items.size());
    const size_t end = std::min(stored_users_ + most_users, table_.users.size());
    for (size_t user = stored_users_, bytes = 0; user < end && bytes < kCallBytes; ++user) {
      bytes += call.ids.emplace_back(command_.id_prefix + table_.users[user]).size() + table_.Of(user).size_bytes();
      call.ratings.add_counts(static_cast<uint32_t>(table_.Of(user).size()));
      for (const auto [item, value] : table_.Of(user)) {
        if (places[item] == 0) {
          call.ratings.add_items(table_.items[item]);
          places[item] = call.ratings.items_size();
          bytes += table_.items[item].size();
        }
        AppendBytes(places[item] - 1, *call.ratings.mutable_indices());
        AppendBytes(value, *call.ratings.mutable_values());
      }
    }
    return call;
  }

  const ImportCommand& command_;
  const client::Client& client_;
  const files::RatingTable& table_;
  size_t stored_users_ = 0;
  uint64_t overwritten_ = 0;
};

void NoteTable(const std::string& path, const files::RatingTable& table) {
  NoteContent(path,
              fmt::format("{} by {} of {} ({})", Counted(table.ratings.size(), "rating", "ratings"),
                          Counted(table.users.size(), "user", "users"), Counted(table.items.size(), "item", "items"),
                          table.format),
              table.notes);
  if (table.repeated == 0) return;
  Note(fmt::format("  {} a user and an item, and the last rating of each pair is kept.",
                   Counted(table.repeated, "row repeats", "rows repeat")));
}

// Says what the failure left behind.
std::string Settle(const absl::Status& failure, size_t stored_users, size_t users, const ImportTarget& target) {
  if (stored_users > 0 || MayHaveBeenStored(failure)) {
    return fmt::format(
        "The ratings of the first {} of the file's {} users were stored for certain. It is safe to import it again.",
        stored_users, users);
  }
  return target.DropIfNewAndEmpty() ? "No ratings were stored, and the new collection was dropped."
                                    : "No ratings were stored.";
}

}  // namespace

absl::StatusOr<Record> ImportRatings(const ImportCommand& command, const client::Client& client,
                                     const files::RatingTable& table) {
  if (command.first_id || command.replace) {
    return absl::InvalidArgumentError(
        "ratings name their users, and are merged with the stored ones; leave out --first-id and --replace");
  }
  NoteTable(command.file, table);
  ImportTarget target(command, client);
  RETURN_IF_ERROR(target.CreateOrCheck({.dimension = 0}));
  RatingSender sender(command, client, table);
  if (const absl::Status status = sender.SendAll(); !status.ok()) {
    return absl::Status(status.code(), fmt::format("{}\n{}", std::string(status.message()),
                                                   Settle(status, sender.stored_users(), table.users.size(), target)));
  }
  return Record{{"ratings", table.ratings.size()},
                {"users", table.users.size()},
                {"items", table.items.size()},
                {"repeated", table.repeated},
                {"overwritten", sender.overwritten()}};
}

}  // namespace robustnn::cli
