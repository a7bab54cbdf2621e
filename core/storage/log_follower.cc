#include "core/storage/log_follower.h"

#include <fmt/core.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include <string>
#include <utility>

#include "absl/cleanup/cleanup.h"
#include "core/runtime/status_macros.h"
#include "core/storage/commit_queue.h"
#include "core/storage/postgres_reads.h"
#include "core/storage/postgres_schema.h"

namespace robustnn {
namespace {

// A notification is only a wake-up, and may be lost.
constexpr std::chrono::milliseconds kPollInterval{200};
constexpr std::chrono::milliseconds kCancellationPoll{20};

constexpr std::chrono::seconds kReadWait{5};
// Less than a transaction may idle.
constexpr std::chrono::seconds kHeadWait{3};
constexpr std::chrono::seconds kCommitWait{30};

}  // namespace

LogFollower::LogFollower(const PostgresStoreOptions& options, std::unique_ptr<LocalCopy> copy)
    : options_(options),
      cancellation_([this] { return stopping_ || (starting_ != nullptr && starting_->Requested()); }),
      copy_(std::move(copy)),
      connection_(options.url, cancellation_),
      wake_(eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)) {}

LogFollower::~LogFollower() {
  Stop();
  if (wake_ >= 0) close(wake_);
}

absl::Status LogFollower::Start(Follower& follower, const Cancellation& cancellation) {
  follower_ = &follower;
  {
    starting_ = &cancellation;
    const absl::Cleanup started = [this] { starting_ = nullptr; };
    RETURN_IF_ERROR(Resume());
    do {
      absl::Status status = Step();
      if (cancellation.Requested()) return absl::CancelledError("loading was cancelled");
      if (absl::IsFailedPrecondition(status) || absl::IsDataLoss(status)) return status;
      if (!state().loaded) connection_.AwaitNotification(kPollInterval);
    } while (!state().loaded || Behind());
  }
  thread_ = std::thread([this] {
    while (true) {
      if (!Behind()) connection_.AwaitNotification(kPollInterval, wake_);
      if (stopping_) return;
      Step().IgnoreError();
    }
  });
  return absl::OkStatus();
}

void LogFollower::Stop() {
  stopping_ = true;
  if (thread_.joinable()) thread_.join();
}

// Catching up first lets the points meet the saved indexes as they now are.
absl::Status LogFollower::Resume() {
  absl::Status updated = UpdateCopy();
  if (absl::IsFailedPrecondition(updated) || absl::IsCancelled(updated)) return updated;
  if (absl::IsDataLoss(updated)) WarnOfReload(updated);
  if (absl::IsDataLoss(updated) || !copy_->mark()) return absl::OkStatus();
  if (const absl::Status replayed = copy_->Replay(*follower_, cancellation_); !replayed.ok()) {
    return absl::IsCancelled(replayed) ? replayed : absl::OkStatus();
  }
  NameDatabase(copy_->mark()->database);
  follower_->FinishLoading();
  const std::scoped_lock lock(mutex_);
  state_.loaded = true;
  state_.applied = *copy_->mark();
  state_.latest = state_.applied.position;
  return absl::OkStatus();
}

absl::Status LogFollower::UpdateCopy() {
  while (copy_->mark()) {
    RETURN_IF_ERROR(Connect());
    ASSIGN_OR_RETURN(const LogPage page, ReadLog(connection_, *copy_->mark(), options_.shard));
    copy_->Write(page.changes, page.last);
    if (page.last == page.head) break;
  }
  return absl::OkStatus();
}

absl::Status LogFollower::Connect() {
  if (connection_.is_open()) return absl::OkStatus();
  RETURN_IF_ERROR(OpenWithSchema(connection_, /*create=*/!state().loaded && !copy_->mark()));
  return connection_.Script("LISTEN robustnn");
}

absl::Status LogFollower::Step() {
  const Clock::time_point began = Clock::now();
  absl::Status status = Catching([&] { return state().loaded ? ApplyPage(began) : Reload(began); });
  if (status.ok()) {
    if (std::exchange(warned_, false)) options_.local.warn("this node follows PostgreSQL again");
    return status;
  }
  // An exception may have left a transaction open.
  connection_.Close();
  if (!absl::IsCancelled(status) && !std::exchange(warned_, true)) {
    options_.local.warn(fmt::format("this node cannot follow the store: {}", std::string(status.message())));
  }
  const std::scoped_lock lock(mutex_);
  state_.failure = status;
  state_.failed = began;
  changed_.notify_all();
  return status;
}

absl::Status LogFollower::ApplyPage(Clock::time_point began) {
  RETURN_IF_ERROR(Connect());
  const LogMark applied = state().applied;
  absl::StatusOr<LogPage> page = ReadLog(connection_, applied, options_.shard);
  if (absl::IsDataLoss(page.status())) {
    WarnOfReload(page.status());
    return Reload(began);
  }
  RETURN_IF_ERROR(page.status());
  if (page->last != applied) copy_->Write(page->changes, page->last);
  for (Change& change : page->changes) follower_->Apply(std::move(change));
  Advance(page->last, page->head, began);
  return absl::OkStatus();
}

absl::Status LogFollower::Reload(Clock::time_point began) {
  RETURN_IF_ERROR(Connect());
  ASSIGN_OR_RETURN(const LogMark head, FreezeState(connection_));
  {
    const std::scoped_lock lock(mutex_);
    state_.loaded = false;
    state_.latest = head.position;
  }
  follower_->StartOver();
  NameDatabase(head.database);
  copy_->Clear();
  const ChangeSink load = [this](Change change) {
    copy_->Write({&change, 1}, std::nullopt);
    follower_->Apply(std::move(change));
  };
  RETURN_IF_ERROR(ReadState(connection_, options_.shard, load, cancellation_));
  copy_->Write({}, head);
  follower_->FinishLoading();
  Advance(head, head, began);
  return absl::OkStatus();
}

void LogFollower::NameDatabase(uint64_t database) {
  const std::scoped_lock lock(mutex_);
  state_.applied.database = database;
}

void LogFollower::Advance(LogMark applied, LogMark head, Clock::time_point began) {
  const std::scoped_lock lock(mutex_);
  state_.loaded = true;
  state_.applied = applied;
  state_.latest = head.position;
  state_.failure = absl::OkStatus();
  state_.verified = began;
  if (applied == head) state_.complete = began;
  changed_.notify_all();
}

void LogFollower::WarnOfReload(const absl::Status& reason) const {
  options_.local.warn(fmt::format("{}, so this node reloads from PostgreSQL", std::string(reason.message())));
}

LogFollower::State LogFollower::state() const {
  const std::scoped_lock lock(mutex_);
  return state_;
}

bool LogFollower::Behind() const {
  const State now = state();
  return now.failure.ok() && now.applied.position < now.latest;
}

StoreProgress LogFollower::progress() const {
  const State now = state();
  return {.database = now.applied.database,
          .position = now.applied.position,
          .latest = now.latest,
          .stale = !now.failure.ok(),
          .lag_seconds = std::chrono::duration<double>(Clock::now() - now.complete).count()};
}

absl::Status LogFollower::Await(uint64_t position, const Cancellation& cancellation, bool hasten) const {
  const Clock::time_point asked = Clock::now();
  // Callers must not set the pace of attempts to reach a database that is down.
  if (const State now = state(); hasten && now.failure.ok() && now.latest < position) eventfd_write(wake_, 1);
  return Wait([&](const State& now) { return now.applied.position >= position || now.complete >= asked; }, kReadWait,
              cancellation);
}

absl::Status LogFollower::AwaitHead(LogMark head) const {
  return Wait([&](const State& now) { return now.applied == head; }, kHeadWait, {});
}

// The position alone could be of a history that has since been rewound.
absl::Status LogFollower::AwaitCommit(uint64_t position, Clock::time_point began) const {
  return Wait([&](const State& now) { return now.applied.position >= position && now.verified >= began; }, kCommitWait,
              {});
}

absl::Status LogFollower::Wait(absl::FunctionRef<bool(const State&)> done, std::chrono::seconds limit,
                               const Cancellation& cancellation) const {
  const Clock::time_point asked = Clock::now();
  std::unique_lock lock(mutex_);
  while (!state_.loaded || !done(state_)) {
    if (cancellation.Requested()) return absl::CancelledError("the call was cancelled");
    if ((!state_.failure.ok() && state_.failed >= asked) || Clock::now() - asked > limit) {
      const std::string reason = state_.failure.ok() ? "try again soon" : std::string(state_.failure.message());
      return absl::UnavailableError(
          fmt::format("this node has followed the store only to position {}; {}", state_.applied.position, reason));
    }
    changed_.wait_for(lock, kCancellationPoll);
  }
  return absl::OkStatus();
}

}  // namespace robustnn
