#include "client/cli/degradation.h"

#include "client/cli/progress.h"
#include "client/cpp/consistency.h"
#include "fmt/format.h"

namespace robustnn::cli {

void Degradation::Add(const v1::ReadState& state) {
  const std::scoped_lock lock(mutex_);
  client::MergeState(state, all_);
}

void Degradation::Report() const {
  const std::scoped_lock lock(mutex_);
  if (all_.stale()) Note("The answer is stale: the database is out of reach, so it may lack the latest writes.");
  if (all_.missing_shards().empty()) return;
  Note(fmt::format("The answer is partial: it lacks the points of shard{} {}.",
                   all_.missing_shards_size() == 1 ? "" : "s", fmt::join(all_.missing_shards(), ", ")));
}

}  // namespace robustnn::cli
