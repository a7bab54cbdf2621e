#include "core/collection/segment_list.h"

#include <malloc.h>

#include <algorithm>
#include <exception>
#include <utility>

#include "core/collection/segment_builder.h"
#include "core/storage/store.h"

namespace robustnn {
namespace {

using Segments = Contents::Segments;

std::vector<SegmentShape> Shapes(Segments segments) {
  std::vector<SegmentShape> shapes;
  shapes.reserve(segments.size());
  for (const auto& segment : segments) {
    shapes.push_back(
        {segment->size(), segment->sealed(), segment->rows() - segment->size(), segment->points->MemoryBytes()});
  }
  return shapes;
}

// Removes the segments from `first` on that have no live point. Returns whether one had an index.
bool DropEmpty(Contents& contents, size_t first) {
  auto& segments = contents.segments;
  const auto begin = segments.begin() + static_cast<ptrdiff_t>(first);
  const auto empty = [](const auto& segment) { return segment->size() == 0; };
  const bool indexed = std::any_of(begin, segments.end(), [&](const auto& s) { return empty(s) && s->index; });
  segments.erase(std::remove_if(begin, segments.end(), empty), segments.end());
  return indexed;
}

// An indexed segment and a tuning that it has not been measured on.
std::optional<std::pair<const Segment*, const Tuning*>> Unmeasured(const Contents& contents) {
  for (const auto& [slot, tuning] : contents.tunings) {
    for (const auto& segment : contents.segments) {
      if (segment->index && std::ranges::count(segment->tuned, tuning->stamp, &Calibration::tuning) == 0) {
        return std::pair(segment.get(), tuning.get());
      }
    }
  }
  return std::nullopt;
}

// The tuning may have been replaced while it was being measured.
void AttachIfKept(Contents& contents, uint64_t serial, Calibration calibration) {
  const auto is_its = [&](const auto& entry) { return entry.second->stamp == calibration.tuning; };
  if (std::ranges::any_of(contents.tunings, is_its)) contents.Attach(serial, std::move(calibration));
}

}  // namespace

SegmentList::SegmentList(CollectionKey key, Schema schema, Engine& engine)
    : schema_(std::move(schema)), engine_(engine), files_(engine.options, key), memory_(engine.budget) {
  Publish({});
}

std::shared_ptr<const Contents> SegmentList::contents() const {
  const std::scoped_lock lock(state_mutex_);
  return contents_;
}

void SegmentList::Publish(Contents next) {
  memory_.Set(schema_.NeedFor(next.rows(), next.RecordBytes()));
  // The old contents may own gigabytes, so they are freed after the lock is released.
  std::shared_ptr<const Contents> other = std::make_shared<Contents>(std::move(next));
  const std::scoped_lock lock(state_mutex_);
  contents_.swap(other);
  state_changed_.notify_all();
}

std::optional<BuildChoice> SegmentList::Choose(size_t first) const {
  return ChooseBuild(Shapes(Segments(contents_->segments).subspan(first)), history_, engine_.options.times,
                     engine_.budget.tight());
}

IndexingState SegmentList::State() const {
  if (busy_) return {.indexing = true, .progress = progress_.Share(), .built_points = built_points_};
  const bool due = !Halted() && (Choose().value_or(BuildChoice()).urgent || Unmeasured(*contents_));
  return {.indexing = due, .progress = due ? 0.0 : 1.0, .error = error_, .built_points = built_points_};
}

IndexingState SegmentList::indexing() const {
  const std::scoped_lock lock(state_mutex_);
  return State();
}

void SegmentList::WaitUntilIndexed() const {
  std::unique_lock lock(state_mutex_);
  state_changed_.wait(lock, [&] { return !State().indexing; });
}

Backlog SegmentList::backlog(Clock::time_point last_search) const {
  const std::scoped_lock lock(state_mutex_);
  Backlog backlog{.build_per_point = history_.build_per_point, .last_search = last_search};
  for (size_t i = 0; i < contents_->segments.size(); ++i) {
    const Segment& segment = *contents_->segments[i];
    if (segment.sealed()) backlog.indexed += segment.size();
    if (!segment.sealed() && i >= frozen_) backlog.waiting += segment.size();
  }
  return backlog;
}

void SegmentList::Close(bool discard) {
  if (discard) files_.Discard();
  const std::scoped_lock lock(state_mutex_);
  closed_ = true;
  state_changed_.notify_all();
}

void SegmentList::Retire() {
  WaitUntilIndexed();
  const std::scoped_lock change(change_mutex_);
  memory_.Set({});
}

void SegmentList::Supersede() {
  superseded_ = true;
  Close(/*discard=*/false);
  Retire();
}

absl::Status SegmentList::CheckOpen() const {
  if (!closed_) return absl::OkStatus();
  return superseded_ ? absl::UnavailableError("the collection is being reloaded; try again soon") : CollectionDropped();
}

void SegmentList::StartLoading() {
  std::vector<SavedSegment> saved = files_.Load();
  if (!saved.empty()) last_serial_ = saved.front().serial;
  loading_.emplace(schema_, std::move(saved));
}

void SegmentList::FinishLoading() {
  Reassembly loaded = *std::move(loading_);
  loading_.reset();
  {
    const std::scoped_lock lock(state_mutex_);
    history_.last_write = Clock::now();
  }
  Amend([&](Contents& contents) { std::move(loaded).Finish(contents); });
}

size_t SegmentList::Upsert(PointBatch points) {
  if (points.size() == 0) return 0;
  if (loading_) {
    loading_->Take(points);
    return 0;
  }
  const std::shared_ptr<const Segment> added = TailSegment(std::move(points), schema_);
  return Write(added->points->ids().all(), added);
}

size_t SegmentList::Delete(std::span<const std::string> ids) { return Write(ids, nullptr); }

size_t SegmentList::Write(std::span<const std::string> removed, std::shared_ptr<const Segment> added) {
  std::unique_lock change(change_mutex_);
  Contents next = *contents();
  const size_t count = next.Remove(removed);
  if (count == 0 && !added) return 0;
  const bool dropped_index = DropEmpty(next, frozen_);
  if (added) {
    next.Append(std::move(added));
    const size_t first = FirstToCoalesce(Shapes(next.segments), frozen_);
    next.Replace(first, next.segments.size(), Merge(Segments(next.segments).subspan(first), schema_.distance));
  }
  {
    const std::scoped_lock lock(state_mutex_);
    history_.last_write = Clock::now();
    if (!Choose(frozen_).value_or(BuildChoice()).urgent) history_.due = history_.last_write;
    unsaved_ = unsaved_ || dropped_index;
    error_.clear();
  }
  Publish(std::move(next));
  change.unlock();
  engine_.indexer.Watch(shared_from_this());
  return count;
}

void SegmentList::PutTuning(uint8_t slot, Tuning tuning) {
  Amend([&](Contents& contents) {
    std::shared_ptr<const Tuning>& kept = contents.tunings[slot];
    if (kept) contents.Detach(kept->stamp);
    kept = std::make_shared<Tuning>(std::move(tuning));
  });
}

void SegmentList::Amend(absl::FunctionRef<void(Contents&)> edit) {
  std::unique_lock change(change_mutex_);
  Contents next = *contents();
  edit(next);
  Publish(std::move(next));
  change.unlock();
  if (loading_) return;
  {
    const std::scoped_lock lock(state_mutex_);
    unsaved_ = true;
  }
  engine_.indexer.Watch(shared_from_this());
}

std::optional<Clock::time_point> SegmentList::NextUpkeep() const {
  const std::scoped_lock lock(state_mutex_);
  if (Halted()) return std::nullopt;
  if (unsaved_ || Unmeasured(*contents_)) return Clock::now();
  const std::optional<BuildChoice> choice = Choose();
  return choice ? std::optional(choice->when) : std::nullopt;
}

void SegmentList::Upkeep(const Execution& execution) {
  std::unique_lock change(change_mutex_);
  std::unique_lock lock(state_mutex_);
  if (Halted()) return;
  std::optional<BuildChoice> choice = Choose();
  if (choice && choice->when > Clock::now()) choice.reset();
  std::shared_ptr<const Contents> start = contents_;
  if (choice) frozen_ = start->segments.size();
  busy_ = choice || Unmeasured(*start);
  progress_.Start(1);
  lock.unlock();
  change.unlock();

  std::string error;
  try {
    const Cancellation cancellation([&] { return closed_ || execution.cancellation.Requested(); });
    if (choice) Build(*start, choice->first, {execution.workers, cancellation});
    start.reset();
    MeasureTunings({execution.workers, cancellation});
    lock.lock();
    unsaved_ = false;
    lock.unlock();
    files_.Save(*contents());
  } catch (const std::exception& exception) {
    error = exception.what();
  }
  // The allocator would otherwise keep what hnswlib and the merged segments held.
  if (choice) malloc_trim(0);
  change.lock();
  lock.lock();
  frozen_ = 0;
  busy_ = false;
  error_ = std::move(error);
  state_changed_.notify_all();
}

void SegmentList::Build(const Contents& start, size_t first, const Execution& execution) {
  const Clock::time_point started = Clock::now();
  const Segments taken = Segments(start.segments).subspan(first);
  Segment built = Merge(taken, schema_.distance);
  Seal(built, schema_, execution, progress_);
  if (execution.cancellation.Requested()) return;
  const uint64_t serial = built.serial = ++last_serial_;
  const size_t indexed = built.sealed() ? built.rows() : 0;
  // Tuned searches would be slower for a while if these came later.
  std::vector<Calibration> tuned;
  for (const auto& [slot, tuning] : start.tunings) {
    if (built.index) tuned.push_back(MeasureTuning(*tuning, built, execution));
  }
  if (execution.cancellation.Requested()) return;

  const std::scoped_lock change(change_mutex_);
  Contents next = *contents();
  built.live = StillLive(taken, Segments(next.segments).subspan(first, taken.size()));
  next.Replace(first, start.segments.size(), std::move(built));
  for (Calibration& calibration : tuned) AttachIfKept(next, serial, std::move(calibration));
  DropEmpty(next, 0);
  {
    const std::scoped_lock lock(state_mutex_);
    frozen_ = 0;
    built_points_ += indexed;
    if (indexed > 0) history_.build_per_point = (Clock::now() - started) / indexed;
  }
  Publish(std::move(next));
}

void SegmentList::MeasureTunings(const Execution& execution) {
  while (true) {
    const std::shared_ptr<const Contents> now = contents();
    const auto unmeasured = Unmeasured(*now);
    if (!unmeasured) return;
    Calibration calibration = MeasureTuning(*unmeasured->second, *unmeasured->first, execution);
    if (execution.cancellation.Requested()) return;
    Amend([&](Contents& next) { AttachIfKept(next, unmeasured->first->serial, std::move(calibration)); });
  }
}

}  // namespace robustnn
