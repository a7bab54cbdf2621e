#include "server/cluster/scatter.h"

#include <algorithm>
#include <utility>

#include "core/runtime/status_macros.h"
#include "server/cluster/peers.h"

namespace robustnn::server {
namespace {

// A reply's bytes are held as parsed, in the engine's form, and merged.
constexpr size_t kReplyCopies = 3;
// The objects of one point, result, item or dropped coordinate in those forms.
constexpr size_t kEntryBytes = 128;

size_t EntriesOf(const v1::AskShardResponse& reply) {
  const v1::SearchBatchResponse& results = reply.results().columns();
  size_t entries = reply.points().ids_size() + results.ids_size() + reply.ratings().items_size();
  for (const v1::Explanation& explanation : results.explanations()) entries += explanation.dropped_size();
  return entries;
}

size_t EntriesOf(const v1::ChangeShardResponse& reply) { return reply.tuning().segments_size(); }

}  // namespace

Scatter::Scatter(const Call& call, v1::Consistency consistency)
    : call_(call), shard_(call.peers->shard()), consistency_(std::move(consistency)) {
  const StoreProgress progress = call.catalog.progress();
  Note(progress.position, progress.stale);
  // This node has caught up, so it knows what a position beyond the last stands for.
  consistency_.set_min_position(std::min(consistency_.min_position(), progress.position));
}

template <typename Request, typename Response>
absl::StatusOr<std::vector<std::optional<Response>>> Scatter::Run(const char* method,
                                                                  std::span<Request* const> requests, bool partial) {
  const uint64_t database = call_.catalog.progress().database;
  const auto addressed = [&](uint32_t shard) -> const Request& {
    Request& request = *requests[shard];
    request.mutable_shard()->set_index(shard);
    request.mutable_shard()->set_count(shard_.count);
    request.mutable_shard()->set_database(database);
    request.mutable_consistency()->set_min_position(consistency_.min_position());
    return request;
  };
  Peers::Round round(*call_.peers, method, call_.deadline, /*patient=*/!partial);
  std::vector<uint32_t> asked;
  for (uint32_t shard = 0; shard < shard_.count; ++shard) {
    if (shard == shard_.index || requests[shard] == nullptr || (partial && missing_.contains(shard))) continue;
    round.Send(shard, addressed(shard));
    asked.push_back(shard);
  }
  std::vector<std::optional<Response>> replies(shard_.count);
  if (requests[shard_.index] != nullptr) {
    RETURN_IF_ERROR(AnswerHere(addressed(shard_.index), replies[shard_.index].emplace()));
  }
  RETURN_IF_ERROR(round.Await(call_.cancellation));
  for (const uint32_t shard : asked) {
    Response reply;
    const absl::Status status = round.Receive(shard, [&](size_t bytes) { return Hold(kReplyCopies * bytes); }, reply);
    if (partial && absl::IsUnavailable(status)) {
      missing_.insert(shard);
      continue;
    }
    RETURN_IF_ERROR(status);
    RETURN_IF_ERROR(Hold(kEntryBytes * EntriesOf(reply)));
    Note(reply.state().position(), reply.state().stale());
    replies[shard] = std::move(reply);
  }
  return replies;
}

absl::StatusOr<Scatter::Replies> Scatter::Ask(std::span<v1::AskShardRequest* const> questions, Need need) {
  const uint64_t position = call_.catalog.progress().position;
  for (v1::AskShardRequest* question : questions) {
    if (question != nullptr) question->set_position(position);
  }
  const bool partial = need == Need::kAsAllowed && consistency_.allow_partial();
  return Run<v1::AskShardRequest, v1::AskShardResponse>("AskShard", questions, partial);
}

absl::StatusOr<Scatter::Replies> Scatter::AskAll(v1::AskShardRequest& question, Need need) {
  return Ask(std::vector<v1::AskShardRequest*>(shard_.count, &question), need);
}

absl::StatusOr<std::vector<v1::ChangeShardResponse>> Scatter::ChangeAll(v1::ChangeShardRequest& change) {
  v1::AskShardRequest greeting;
  RETURN_IF_ERROR(AskAll(greeting, Need::kEveryReply).status());
  // So that an alias stands for the same collection everywhere.
  consistency_.set_min_position(call_.catalog.progress().position);
  const std::vector<v1::ChangeShardRequest*> changes(shard_.count, &change);
  ASSIGN_OR_RETURN(auto replies,
                   (Run<v1::ChangeShardRequest, v1::ChangeShardResponse>("ChangeShard", changes, /*partial=*/false)));
  std::vector<v1::ChangeShardResponse> made;
  made.reserve(replies.size());
  for (auto& reply : replies) made.push_back(*std::move(reply));
  return made;
}

absl::Status Scatter::AnswerHere(const v1::AskShardRequest& request, v1::AskShardResponse& response) {
  ASSIGN_OR_RETURN(Pass pass, call_.peers->reads().Enter({}, call_.cancellation));
  const Backend& backend = call_;
  RETURN_IF_ERROR(Handle({backend, call_.cancellation, pass, call_.deadline}, request, response));
  return Hold((kReplyCopies * response.ByteSizeLong()) + (kEntryBytes * EntriesOf(response)));
}

// The call already has a place among the writes or the jobs.
absl::Status Scatter::AnswerHere(const v1::ChangeShardRequest& request, v1::ChangeShardResponse& response) const {
  return Handle(call_, request, response);
}

void Scatter::ReadOwnWrite() {
  consistency_.set_min_position(call_.catalog.progress().position);
  consistency_.set_allow_partial(true);
}

absl::Status Scatter::Hold(size_t bytes) {
  const size_t wanted = reply_bytes_ + bytes;
  if (wanted > taken_bytes_) {
    RETURN_IF_ERROR(call_.pass.Take(wanted - taken_bytes_));
    taken_bytes_ = wanted;
  }
  reply_bytes_ = wanted;
  return absl::OkStatus();
}

void Scatter::Note(uint64_t position, bool stale) {
  least_position_ = std::min(least_position_, position);
  greatest_position_ = std::max(greatest_position_, position);
  stale_ = stale_ || stale;
}

v1::ReadState Scatter::StateOfRead() const {
  v1::ReadState state;
  state.set_position(least_position_);
  state.set_stale(stale_);
  state.mutable_missing_shards()->Add(missing_.begin(), missing_.end());
  return state;
}

v1::ReadState Scatter::StateOfWrite() const {
  v1::ReadState state = StateOfRead();
  const StoreProgress progress = call_.catalog.progress();
  state.set_position(std::max(greatest_position_, progress.position));
  state.set_stale(progress.stale);
  return state;
}

}  // namespace robustnn::server
