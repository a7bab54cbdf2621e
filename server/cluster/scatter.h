#ifndef ROBUSTNN_SERVER_CLUSTER_SCATTER_H_
#define ROBUSTNN_SERVER_CLUSTER_SCATTER_H_

#include <cstddef>
#include <cstdint>
#include <optional>
#include <set>
#include <span>
#include <vector>

#include "absl/status/statusor.h"
#include "core/records/shard.h"
#include "robustnn/v1/cluster.pb.h"
#include "robustnn/v1/shards.pb.h"
#include "server/handlers.h"

namespace robustnn::server {

// Puts one call's questions to the shards, all at once and its own in process, and keeps track of how far and
// how complete their answers are. Their memory comes from the call's pass. For one thread.
class Scatter {
 public:
  // By shard. One that was not asked, or is left out of a partial answer, is unset.
  using Replies = std::vector<std::optional<v1::AskShardResponse>>;
  enum class Need : uint8_t { kAsAllowed, kEveryReply };

  // `call` is on a shared store, has waited for `min_position`, and must outlive this.
  Scatter(const Call& call, v1::Consistency consistency);

  uint32_t shards() const { return shard_.count; }

  // `questions` has one for each shard, or null. This fills in whom they are for.
  absl::StatusOr<Replies> Ask(std::span<v1::AskShardRequest* const> questions, Need need = Need::kAsAllowed);
  absl::StatusOr<Replies> AskAll(v1::AskShardRequest& question, Need need = Need::kAsAllowed);
  // Only if every shard can be reached. After an error, some of them may have made it.
  absl::StatusOr<std::vector<v1::ChangeShardResponse>> ChangeAll(v1::ChangeShardRequest& change);

  // From now on, shards answer only once they have what this node has, or are left out.
  void ReadOwnWrite();

  // What the replies so far take. A pass gives nothing back, so Rewind lets later replies use the memory of those
  // that came after some moment and have been dropped.
  size_t reply_bytes() const { return reply_bytes_; }
  void Rewind(size_t reply_bytes) { reply_bytes_ = reply_bytes; }

  v1::ReadState StateOfRead() const;
  v1::ReadState StateOfWrite() const;

 private:
  template <typename Request, typename Response>
  absl::StatusOr<std::vector<std::optional<Response>>> Run(const char* method, std::span<Request* const> requests,
                                                           bool partial);
  absl::Status AnswerHere(const v1::AskShardRequest& request, v1::AskShardResponse& response);
  absl::Status AnswerHere(const v1::ChangeShardRequest& request, v1::ChangeShardResponse& response) const;
  absl::Status Hold(size_t bytes);
  void Note(uint64_t position, bool stale);

  const Call& call_;
  const Shard shard_;
  v1::Consistency consistency_;

  // Over this node as the call began, and every reply.
  uint64_t least_position_ = UINT64_MAX;
  uint64_t greatest_position_ = 0;
  bool stale_ = false;
  std::set<uint32_t> missing_;

  size_t reply_bytes_ = 0;
  size_t taken_bytes_ = 0;
};

}  // namespace robustnn::server

#endif  // ROBUSTNN_SERVER_CLUSTER_SCATTER_H_
