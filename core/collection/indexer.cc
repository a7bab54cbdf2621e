#include "core/collection/indexer.h"

#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>

namespace robustnn {
namespace {

// Searches get about nine tenths of a contested processor.
constexpr int kNiceness = 10;

}  // namespace

Indexer::Indexer(size_t threads) : thread_([this, threads] { Run(threads); }) {}

void Indexer::Stop() {
  {
    const std::scoped_lock lock(mutex_);
    stopping_ = true;
  }
  changed_.notify_one();
  if (thread_.joinable()) thread_.join();
}

void Indexer::Watch(const std::shared_ptr<Upkept>& segments) {
  const std::scoped_lock lock(mutex_);
  if (std::ranges::none_of(watched_, [&](const auto& watched) { return watched.lock() == segments; })) {
    watched_.push_back(segments);
  }
  changed_.notify_one();
}

std::shared_ptr<Upkept> Indexer::AwaitDue() {
  std::unique_lock lock(mutex_);
  while (!stopping_) {
    std::shared_ptr<Upkept> earliest;
    Clock::time_point when = Clock::now() + std::chrono::hours(1);
    std::erase_if(watched_, [&](const std::weak_ptr<Upkept>& watched) {
      const std::shared_ptr<Upkept> segments = watched.lock();
      const std::optional<Clock::time_point> next = segments ? segments->NextUpkeep() : std::nullopt;
      if (next && *next < when) {
        when = *next;
        earliest = segments;
      }
      return !next;
    });
    if (when <= Clock::now()) return earliest;
    earliest.reset();
    changed_.wait_until(lock, when);
  }
  return nullptr;
}

void Indexer::Run(size_t threads) {
  // On Linux this is a property of the thread, which the pool's threads then inherit.
  setpriority(PRIO_PROCESS, gettid(), getpriority(PRIO_PROCESS, gettid()) + kNiceness);
  Workers workers(threads);
  const Cancellation cancellation([this] { return stopping_.load(); });
  while (const std::shared_ptr<Upkept> segments = AwaitDue()) segments->Upkeep({workers, cancellation});
}

}  // namespace robustnn
