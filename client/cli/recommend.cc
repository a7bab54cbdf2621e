#include "client/cli/recommend.h"

#include <algorithm>
#include <span>

#include "client/cli/progress.h"
#include "core/runtime/status_macros.h"
#include "fmt/format.h"

namespace robustnn::cli {
namespace {

// So many that any `limit` fits one call.
constexpr size_t kUsersPerCall = limits::kBatchResults / limits::kLimit;

struct Entry {
  Value user;
  uint64_t rank = 0;
  std::string item;
  double score = 0;
  double predicted_rating = 0;
  uint64_t support = 0;
  bool popular = false;
};

Record ToRecord(const Entry& entry, bool details) {
  Record record = {{"user", entry.user}, {"rank", entry.rank}, {"item", entry.item}, {"score", entry.score}};
  if (!details) return record;
  record.insert(record.end(),
                {{"predicted_rating", entry.predicted_rating}, {"support", entry.support}, {"popular", entry.popular}});
  return record;
}

// Prints answers as they arrive, and then what they lacked.
class ItemPrinter {
 public:
  ItemPrinter(const Output& output, bool details)
      : details_(details), printer_(output, ToRecord({.user = std::string()}, details)) {}

  // `ids` is empty for a visitor.
  absl::Status Append(const absl::StatusOr<v1::RecommendBatchResponse>& response, std::span<const std::string> ids) {
    RETURN_IF_ERROR(response.status());
    std::vector<Record> records;
    for (int user = 0, next = 0; user < response->counts_size(); ++user) {
      for (uint32_t rank = 1; rank <= response->counts(user); ++rank, ++next) {
        records.push_back(ToRecord({.user = ids.empty() ? Value() : Value(ids[user]),
                                    .rank = rank,
                                    .item = response->items(next),
                                    .score = response->scores(next),
                                    .predicted_rating = response->predicted_ratings(next),
                                    .support = response->supports(next),
                                    .popular = response->popular(next)},
                                   details_));
      }
    }
    popular_ += std::ranges::count(response->popular(), true);
    unserved_ += std::ranges::count(response->counts(), 0);
    return printer_.Append(records);
  }

  absl::Status Finish() {
    RETURN_IF_ERROR(printer_.Finish());
    if (popular_ > 0)
      Note(fmt::format("{} only popular, with score 0, since the neighbours had too few to offer.",
                       Counted(popular_, "item is", "items are")));
    if (unserved_ > 0) Note(fmt::format("No item is left to recommend to {}.", Counted(unserved_, "user", "users")));
    return absl::OkStatus();
  }

 private:
  const bool details_;
  ListPrinter printer_;
  size_t popular_ = 0;
  size_t unserved_ = 0;
};

}  // namespace

absl::Status Run(const RecommendCommand& command, const client::Client& client, const Output& output) {
  if (command.ids.empty() && command.ratings.empty())
    return absl::InvalidArgumentError("give a stored user with --id, or a visitor's --ratings");
  ItemPrinter printer(output, command.details || output.format != Format::kCsv);
  if (command.ids.empty())
    RETURN_IF_ERROR(
        printer.Append(client.RecommendBatch(command.collection, {&command.ratings, 1}, command.options), {}));
  for (size_t first = 0; first < command.ids.size(); first += kUsersPerCall) {
    const auto ids = std::span(command.ids).subspan(first, std::min(kUsersPerCall, command.ids.size() - first));
    RETURN_IF_ERROR(printer.Append(client.RecommendBatchById(command.collection, ids, command.options), ids));
  }
  return printer.Finish();
}

}  // namespace robustnn::cli
