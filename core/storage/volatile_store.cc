#include "core/storage/volatile_store.h"

#include <utility>

#include "core/runtime/status_macros.h"

namespace robustnn {

absl::Status VolatileStore::Follow(Follower& follower, const Cancellation& /*cancellation*/) {
  follower_ = &follower;
  follower.FinishLoading();
  return absl::OkStatus();
}

absl::StatusOr<size_t> VolatileStore::Commit(Change change) {
  return Decide([&] { return std::move(change); });
}

absl::StatusOr<size_t> VolatileStore::Decide(Decision decide) {
  const std::scoped_lock lock(mutex_);
  ASSIGN_OR_RETURN(Change change, decide());
  if (!std::visit([this](const auto& given) { return this->Track(given); }, change)) return CollectionDropped();
  return follower_->Apply(std::move(change));
}

bool VolatileStore::Track(const NameCollection& change) {
  if (!keys_.contains(change.key)) return false;
  if (change.replaced) keys_.erase(*change.replaced);
  return true;
}

}  // namespace robustnn
