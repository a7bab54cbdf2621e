#include "core/collection/segment_list.h"

#include <malloc.h>

#include <algorithm>
#include <exception>
#include <map>
#include <random>
#include <utility>

#include "core/collection/limits.h"
#include "core/index/calibrator.h"
#include "core/index/guarantee.h"

namespace robustnn {
namespace {

using Segments = std::span<const std::shared_ptr<const Segment>>;

std::vector<SegmentShape> Shapes(Segments segments) {
  std::vector<SegmentShape> shapes;
  for (const auto& segment : segments) shapes.push_back({segment->size(), segment->sealed()});
  return shapes;
}

// The points in the tail that no build has taken.
size_t WaitingPoints(Segments segments, size_t frozen) {
  size_t points = 0;
  for (const auto& segment : segments.subspan(frozen)) points += segment->sealed() ? 0 : segment->size();
  return points;
}

Segment Merge(Segments segments, const ResolvedDistance& distance) {
  if (segments.size() == 1) return {.points = segments[0]->points};
  std::vector<const PointSet*> parts;
  for (const auto& segment : segments) parts.push_back(segment->points.get());
  return {.points = std::make_shared<PointSet>(parts, distance)};
}

void Replace(Snapshot& snapshot, size_t first, size_t end, Segment segment) {
  const auto begin = snapshot.segments.begin();
  snapshot.segments[first] = std::make_shared<Segment>(std::move(segment));
  snapshot.segments.erase(begin + static_cast<ptrdiff_t>(first) + 1, begin + static_cast<ptrdiff_t>(end));
}

// Adds a tuning to `snapshot`, in place of the one that it replaces or, if there are too many, the oldest.
std::vector<TunedSegment> AddTuning(Snapshot& snapshot, const std::shared_ptr<const Tuning>& tuning,
                                    const std::map<std::shared_ptr<const SegmentIndex>, Calibration>& calibrations) {
  auto& tunings = snapshot.tunings;
  auto obsolete = std::ranges::find_if(tunings, [&](const auto& old) { return tuning->Replaces(*old); });
  if (obsolete == tunings.end() && tunings.size() == limits::kTunings) obsolete = tunings.begin();
  std::vector<TunedSegment> report;
  for (std::shared_ptr<const Segment>& segment : snapshot.segments) {
    if (!segment->index) continue;
    Segment tuned = *segment;
    if (obsolete != tunings.end()) tuned.tuned.erase(tuned.tuned.begin() + (obsolete - tunings.begin()));
    const Calibration& calibration = tuned.tuned.emplace_back(calibrations.at(segment->index));
    report.push_back({segment->size(), calibration.former, tuned.PlanFor(tuning->demand())});
    segment = std::make_shared<Segment>(std::move(tuned));
  }
  if (obsolete != tunings.end()) tunings.erase(obsolete);
  tunings.push_back(tuning);
  return report;
}

}  // namespace

SegmentList::SegmentList(CollectionSettings settings, ResolvedDistance distance, const MergeTimes& times)
    : settings_(std::move(settings)),
      distance_(std::move(distance)),
      times_(times),
      snapshot_(std::make_shared<Snapshot>()) {}

std::shared_ptr<const Snapshot> SegmentList::snapshot() const {
  const std::scoped_lock lock(state_mutex_);
  return snapshot_;
}

void SegmentList::Publish(Snapshot next) {
  // The old snapshot may own gigabytes, so it is freed after the lock is released.
  std::shared_ptr<const Snapshot> other = std::make_shared<Snapshot>(std::move(next));
  const std::scoped_lock lock(state_mutex_);
  snapshot_.swap(other);
}

std::optional<BuildChoice> SegmentList::Choose() const {
  if (closed_ || !error_.empty()) return std::nullopt;
  return ChooseBuild(Shapes(snapshot_->segments), history_, times_);
}

IndexingState SegmentList::State() const {
  if (frozen_ > 0) return {.indexing = true, .progress = progress_.Share()};
  const std::optional<BuildChoice> choice = Choose();
  if (choice && choice->urgent) return {.indexing = true, .progress = 0};
  return {.error = error_};
}

IndexingState SegmentList::indexing() const {
  const std::scoped_lock lock(state_mutex_);
  return State();
}

void SegmentList::WaitUntilIndexed() const {
  std::unique_lock lock(state_mutex_);
  state_changed_.wait(lock, [&] { return !State().indexing; });
}

void SegmentList::Close() {
  const std::scoped_lock lock(state_mutex_);
  closed_ = true;
  state_changed_.notify_all();
}

void SegmentList::Append(PointSet points) {
  const std::scoped_lock change(change_mutex_);
  Snapshot next = *snapshot();
  const bool tail_was_due = WaitingPoints(next.segments, frozen_) >= kFewestIndexedPoints;
  next.segments.push_back(std::make_shared<Segment>(Segment{.points = std::make_shared<PointSet>(std::move(points))}));
  const size_t first = FirstToCoalesce(Shapes(next.segments), frozen_);
  Replace(next, first, next.segments.size(), Merge(Segments(next.segments).subspan(first), distance_));
  {
    const std::scoped_lock lock(state_mutex_);
    history_.last_write = Clock::now();
    if (!tail_was_due) history_.tail_due = history_.last_write;
    error_.clear();
  }
  Publish(std::move(next));
}

std::optional<Clock::time_point> SegmentList::NextBuild() const {
  const std::scoped_lock lock(state_mutex_);
  const std::optional<BuildChoice> choice = Choose();
  return choice ? std::optional(choice->when) : std::nullopt;
}

void SegmentList::Build(const Execution& execution) {
  std::unique_lock change(change_mutex_);
  std::unique_lock lock(state_mutex_);
  const std::optional<BuildChoice> choice = Choose();
  const Clock::time_point started = Clock::now();
  if (!choice || choice->when > started) return;
  Snapshot start = *snapshot_;
  frozen_ = start.segments.size();
  progress_.Start(1);
  lock.unlock();
  change.unlock();

  std::string error;
  try {
    const Cancellation cancellation([&] { return closed_ || execution.cancellation.Requested(); });
    BuildRange(std::move(start), choice->first, {execution.workers, cancellation});
  } catch (const std::exception& exception) {
    error = exception.what();
  }
  // The allocator would otherwise keep what hnswlib and the merged segments held.
  malloc_trim(0);
  change.lock();
  lock.lock();
  frozen_ = 0;
  error_ = std::move(error);
  history_.last_build = Clock::now() - started;
  state_changed_.notify_all();
}

void SegmentList::Seal(Segment& segment, const Execution& execution) {
  const PointSet& points = *segment.points;
  if (settings_.profile == Profile::kGuaranteed) {
    const Guarantee promise =
        GuaranteeFor(points.size(), points.dimension(), distance_, settings_.delta, settings_.epsilon);
    // The promise is over this seed, so it must not follow from the points.
    const GuaranteedIndex::Settings settings{promise.embeddings, settings_.delta, std::random_device()()};
    segment.guaranteed = std::make_shared<GuaranteedIndex>(points, distance_, settings, execution, progress_);
    return;
  }
  std::optional<SegmentIndex> index = BuildIndex(points, distance_, settings_.delta, execution, progress_);
  if (!index) return;
  segment.index = std::make_shared<SegmentIndex>(std::move(*index));
  segment.measured = MeasureSelf(points, *segment.index, distance_, execution);
}

void SegmentList::BuildRange(Snapshot start, size_t first, const Execution& execution) {
  Segment built = Merge(Segments(start.segments).subspan(first), distance_);
  Seal(built, execution);

  // A tuning may arrive while the others are being measured.
  std::map<std::shared_ptr<const Tuning>, Calibration> calibrations;
  while (!execution.cancellation.Requested()) {
    std::unique_lock change(change_mutex_);
    Snapshot next = *snapshot();
    const auto lacking = std::ranges::find_if(next.tunings, [&](const auto& t) { return !calibrations.contains(t); });
    if (lacking != next.tunings.end()) {
      change.unlock();
      calibrations[*lacking] = MeasureOn((*lacking)->queries(), built, (*lacking)->demand(), execution);
      continue;
    }
    for (const auto& tuning : next.tunings) built.tuned.push_back(calibrations.at(tuning));
    Replace(next, first, start.segments.size(), std::move(built));
    Publish(std::move(next));
    const std::scoped_lock lock(state_mutex_);
    frozen_ = first + 1;
    return;
  }
}

std::optional<std::vector<TunedSegment>> SegmentList::Tune(const std::shared_ptr<const Tuning>& tuning,
                                                           const Execution& execution) {
  // A build may publish a segment while the others are being measured.
  std::map<std::shared_ptr<const SegmentIndex>, Calibration> calibrations;
  while (!execution.cancellation.Requested()) {
    std::unique_lock change(change_mutex_);
    Snapshot next = *snapshot();
    const auto lacking = std::ranges::find_if(
        next.segments, [&](const auto& segment) { return segment->index && !calibrations.contains(segment->index); });
    if (lacking != next.segments.end()) {
      change.unlock();
      calibrations[(*lacking)->index] = MeasureOn(tuning->queries(), **lacking, tuning->demand(), execution);
      continue;
    }
    std::vector<TunedSegment> report = AddTuning(next, tuning, calibrations);
    Publish(std::move(next));
    return report;
  }
  return std::nullopt;
}

}  // namespace robustnn
