#include "core/collection/collection.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "absl/container/flat_hash_set.h"
#include "core/collection/checks.h"
#include "core/collection/limits.h"
#include "core/collection/record_checks.h"
#include "core/collection/segment_builder.h"
#include "core/collection/stored_forms.h"
#include "core/runtime/refusal.h"
#include "core/runtime/status_macros.h"

namespace robustnn {
namespace {

absl::Status CheckNotCancelled(const Cancellation& cancellation) {
  return cancellation.Requested() ? absl::CancelledError("the call was cancelled") : absl::OkStatus();
}

// Whether each id stands for the last time.
std::vector<bool> LastOfEach(std::span<const std::string> ids) {
  absl::flat_hash_set<absl::string_view> later(ids.size());
  std::vector<bool> last(ids.size());
  for (size_t row = ids.size(); row-- > 0;) last[row] = later.insert(ids[row]).second;
  return last;
}

absl::StatusOr<PointBatch> MakeBatch(const Schema& schema, std::vector<std::string> ids, VectorsView vectors,
                                     std::span<const Payload> payloads) {
  PointBatch batch = schema.EmptyBatch();
  batch.data.reserve(ids.size() * batch.vectors().row_bytes());
  const std::vector<bool> last = LastOfEach(ids);
  for (size_t row = 0; row < ids.size(); ++row) {
    ASSIGN_OR_RETURN(EncodedPayload payload,
                     payloads.empty() ? EncodedPayload() : CheckAndEncode(payloads[row], ids[row]));
    if (last[row]) batch.Add(std::move(ids[row]), vectors.Rows(row, 1), std::move(payload));
  }
  return batch;
}

// About what the ids and any ratings take in a segment. A rating's share includes that of its item.
size_t RecordBytes(std::span<const std::string> ids, VectorsView vectors) {
  constexpr size_t kPerEncodedByte = 3;
  size_t bytes = 0;
  for (size_t row = 0; row < ids.size(); ++row) {
    bytes += IdColumn::BytesFor(ids[row]) + (vectors.sparse() ? kPerEncodedByte * vectors.Bytes(row).size() : 0);
  }
  return bytes;
}

absl::StatusOr<PointBatch> VectorsOf(const Contents& contents, const CollectionSettings& settings,
                                     std::span<const std::string> ids) {
  RETURN_IF_ERROR(CheckIds(ids));
  ASSIGN_OR_RETURN(FoundPoints found, GetPoints(contents, settings, ids, {.payloads = false}));
  if (!found.missing.empty()) return NoSuchPoint(found.missing[0]);
  return std::move(found.points);
}

// The slot of the tuning that this one makes obsolete, or a free one, or that of the oldest.
uint8_t SlotFor(const Tuning& tuning, const Contents& contents) {
  for (const auto& [slot, kept] : contents.tunings) {
    if (tuning.Replaces(*kept)) return slot;
  }
  if (contents.tunings.size() < limits::kTunings) return contents.tunings.size();
  return std::ranges::min_element(contents.tunings, {}, [](const auto& entry) { return entry.second->stamp; })->first;
}

}  // namespace

Collection::Collection(CollectionKey key, std::shared_ptr<SegmentList> segments, std::shared_ptr<Engine> engine,
                       Store& store)
    : key_(key),
      engine_(std::move(engine)),
      segments_(std::move(segments)),
      schema_(segments_->schema()),
      store_(store),
      searcher_(schema_, engine_->workers),
      pacer_(engine_->options.tail, schema_.settings.dimension) {}

absl::Status Collection::CheckOpen() const { return segments_->CheckOpen(); }

absl::Status Collection::AwaitTurn(size_t points, const Cancellation& cancellation) {
  RETURN_IF_ERROR(CheckOpen());
  pacer_.AwaitTurn(points, [&] { return segments_->backlog(searcher_.last_search()); }, cancellation);
  return absl::OkStatus();
}

absl::Status Collection::Reserve(size_t rows, size_t record_bytes, MemoryBudget::Claim& claim) const {
  const std::shared_ptr<const Contents> now = contents();
  const size_t most = settings().sparse() ? limits::kSparsePoints : limits::kPoints;
  if (now->rows() + rows > most) {
    return absl::ResourceExhaustedError(fmt::format("a collection holds at most {} points", most));
  }
  return claim.Reserve(schema_.NeedFor(now->rows(), now->RecordBytes()),
                       schema_.NeedFor(now->rows() + rows, now->RecordBytes() + record_bytes));
}

absl::StatusOr<Upserted> Collection::Upsert(std::vector<std::string> ids, VectorsView vectors,
                                            std::span<const Payload> payloads, const Cancellation& cancellation) {
  RETURN_IF_ERROR(CheckPoints(ids, vectors, payloads.size(), settings()));
  RETURN_IF_ERROR(AwaitTurn(ids.size(), cancellation));

  size_t record_bytes = RecordBytes(ids, vectors);
  for (const Payload& payload : payloads) record_bytes += PayloadColumn::BytesFor(payload);
  MemoryBudget::Claim claim(engine_->budget);
  RETURN_IF_ERROR(Reserve(ids.size(), record_bytes, claim));
  ASSIGN_OR_RETURN(PointBatch batch, MakeBatch(schema_, std::move(ids), vectors, payloads));
  RETURN_IF_ERROR(CheckNotCancelled(cancellation));
  Upserted upserted{.points = batch.size()};
  ASSIGN_OR_RETURN(upserted.replaced, store_.Commit(UpsertPoints{key_, std::move(batch)}));
  return upserted;
}

absl::StatusOr<Patched> Collection::Patch(std::span<const std::string> ids, VectorsView patches,
                                          const Cancellation& cancellation) {
  RETURN_IF_ERROR(CheckIds(ids));
  if (ids.size() != patches.count)
    return Invalid("the patch has {} ids but {} rows of ratings", ids.size(), patches.count);
  RETURN_IF_ERROR(AwaitTurn(ids.size(), cancellation));
  Patched patched;
  MemoryBudget::Claim claim(engine_->budget);
  const auto decide = [&]() -> absl::StatusOr<Change> {
    RETURN_IF_ERROR(CheckNotCancelled(cancellation));
    RETURN_IF_ERROR(CheckOpen());
    Contents now = *contents();
    ASSIGN_OR_RETURN(PointBatch others, store_.ReadOtherShards(key_, ids, limits::kMessageBytes));
    if (others.size() > 0) now.segments.push_back(TailSegment(std::move(others), schema_));
    ASSIGN_OR_RETURN(PointBatch batch, ApplyPatches(now, schema_, ids, patches, patched));
    size_t record_bytes = RecordBytes(batch.ids, batch.vectors());
    for (const EncodedPayload& payload : batch.payloads)
      record_bytes += PayloadColumn::BytesFor(DecodePayload(payload));
    RETURN_IF_ERROR(Reserve(batch.size(), record_bytes, claim));
    return UpsertPoints{key_, std::move(batch)};
  };
  RETURN_IF_ERROR(store_.Decide(decide).status());
  return patched;
}

absl::StatusOr<size_t> Collection::Delete(std::vector<std::string> ids) {
  RETURN_IF_ERROR(CheckIds(ids));
  RETURN_IF_ERROR(CheckOpen());
  return store_.Commit(DeletePoints{key_, std::move(ids)});
}

absl::StatusOr<size_t> Collection::DeleteMatching(const Filter& filter, const Cancellation& cancellation) {
  RETURN_IF_ERROR(CheckFilter(filter));
  RETURN_IF_ERROR(CheckOpen());
  return store_.Decide([&]() -> absl::StatusOr<Change> {
    RETURN_IF_ERROR(CheckOpen());
    std::vector<std::string> ids = MatchingIds(*contents(), filter, cancellation);
    RETURN_IF_ERROR(CheckNotCancelled(cancellation));
    return DeletePoints{key_, std::move(ids)};
  });
}

absl::StatusOr<FoundPoints> Collection::Get(std::span<const std::string> ids, ReadOptions read) const {
  RETURN_IF_ERROR(CheckIds(ids));
  return GetPoints(*contents(), settings(), ids, read);
}

absl::StatusOr<size_t> Collection::Count(const std::optional<Filter>& filter, const Cancellation& cancellation) const {
  if (filter) RETURN_IF_ERROR(CheckFilter(*filter));
  const size_t count = CountPoints(*contents(), filter, cancellation);
  RETURN_IF_ERROR(CheckNotCancelled(cancellation));
  return count;
}

absl::StatusOr<Page> Collection::Scroll(const ScrollOptions& options, const Cancellation& cancellation) const {
  RETURN_IF_ERROR(CheckRange("limit", options.limit, 1, limits::kBatchPoints));
  if (options.filter) RETURN_IF_ERROR(CheckFilter(*options.filter));
  Page page = ScrollPoints(*contents(), settings(), options, cancellation);
  RETURN_IF_ERROR(CheckNotCancelled(cancellation));
  return page;
}

absl::StatusOr<std::vector<SearchResult>> Collection::Answer(const std::shared_ptr<const Contents>& now,
                                                             VectorsView queries, std::span<const Place> hidden,
                                                             const SearchOptions& options,
                                                             const Cancellation& cancellation) const {
  const bool wanted = engine_->audit.wanted();
  absl::StatusOr<std::vector<SearchResult>> results = searcher_.Search(*now, queries, hidden, options, cancellation);
  if (wanted && results.ok()) engine_->audit.Offer({segments_, recall_, now, queries, hidden, options, *results});
  return results;
}

absl::StatusOr<std::vector<SearchResult>> Collection::Search(VectorsView queries, const SearchOptions& options,
                                                             const Cancellation& cancellation) const {
  return SearchWithout(queries, {}, options, cancellation);
}

absl::StatusOr<std::vector<SearchResult>> Collection::SearchWithout(VectorsView queries,
                                                                    std::span<const std::string> hidden,
                                                                    const SearchOptions& options,
                                                                    const Cancellation& cancellation) const {
  RETURN_IF_ERROR(CheckSearch(queries.count, options, settings()));
  RETURN_IF_ERROR(CheckQueries(queries, settings()));
  if (hidden.empty()) return Answer(contents(), queries, {}, options, cancellation);
  if (hidden.size() != queries.count) return Invalid("{} queries leave out {} ids", queries.count, hidden.size());
  const std::shared_ptr<const Contents> now = contents();
  return Answer(now, queries, now->Locate(hidden), options, cancellation);
}

absl::StatusOr<std::vector<SearchResult>> Collection::SearchByIds(std::span<const std::string> ids,
                                                                  const SearchOptions& options,
                                                                  const Cancellation& cancellation) const {
  RETURN_IF_ERROR(CheckSearch(ids.size(), options, settings()));
  const std::shared_ptr<const Contents> now = contents();
  ASSIGN_OR_RETURN(const PointBatch found, VectorsOf(*now, settings(), ids));
  return Answer(now, found.vectors(), now->Locate(ids), options, cancellation);
}

absl::StatusOr<std::vector<Recommendations>> Collection::Recommend(VectorsView visitors,
                                                                   const RecommendOptions& options,
                                                                   const Cancellation& cancellation) const {
  RETURN_IF_ERROR(CheckRecommend(visitors.count, options, settings()));
  RETURN_IF_ERROR(CheckQueries(visitors, settings()));
  return recommender_.Recommend(*contents(), visitors, {}, options, cancellation);
}

absl::StatusOr<std::vector<Recommendations>> Collection::RecommendByIds(std::span<const std::string> ids,
                                                                        const RecommendOptions& options,
                                                                        const Cancellation& cancellation) const {
  RETURN_IF_ERROR(CheckRecommend(ids.size(), options, settings()));
  const std::shared_ptr<const Contents> now = contents();
  ASSIGN_OR_RETURN(const PointBatch found, VectorsOf(*now, settings(), ids));
  return recommender_.Recommend(*now, found.vectors(), now->Locate(ids), options, cancellation);
}

absl::StatusOr<Ranking> Collection::Popular(const std::optional<Filter>& filter,
                                            const Cancellation& cancellation) const {
  if (!settings().sparse()) return Invalid("only a sparse collection has items");
  if (filter) RETURN_IF_ERROR(CheckFilter(*filter));
  Ranking ranking = recommender_.Popular(*contents(), filter, cancellation);
  RETURN_IF_ERROR(CheckNotCancelled(cancellation));
  return ranking;
}

absl::StatusOr<std::vector<TunedSegment>> Collection::Tune(VectorsView queries, const SearchOptions& options,
                                                           const Cancellation& cancellation) {
  RETURN_IF_ERROR(CheckTune(queries, options, settings()));
  Tuning tuning{.stamp = static_cast<uint64_t>(std::chrono::system_clock::now().time_since_epoch().count()),
                .type = queries.type,
                .data = {static_cast<const char*>(queries.data), queries.count * queries.row_bytes()},
                .distance = options.distance};
  ASSIGN_OR_RETURN(tuning.demand, searcher_.DemandOf(options, 1));
  for (size_t row = 0; row < queries.count; ++row) {
    RETURN_IF_ERROR(CheckQuery(Query(queries, row, tuning.demand.distance), row, queries.count));
  }

  const std::shared_ptr<const Contents> now = contents();
  std::vector<std::pair<uint64_t, Calibration>> measured;
  std::vector<TunedSegment> report;
  for (const auto& segment : now->segments) {
    if (!segment->index) continue;
    const Workers::Seat seat(engine_->workers);
    Calibration calibration = MeasureTuning(tuning, *segment, {engine_->workers, cancellation});
    RETURN_IF_ERROR(CheckNotCancelled(cancellation));
    report.push_back({segment->size(), calibration.former, ChoosePlan({}, {&calibration, 1}, tuning.demand)});
    measured.emplace_back(segment->serial, std::move(calibration));
  }
  if (!measured.empty()) tuning.remoteness = measured.front().second.remoteness;

  // Before the tuning, or upkeep would find the segments unmeasured and do the work again.
  segments_->Amend([&](Contents& next) {
    for (auto& [serial, calibration] : measured) next.Attach(serial, std::move(calibration));
  });
  if (absl::Status kept = Keep(tuning); !kept.ok()) {
    segments_->Amend([&](Contents& next) { next.Detach(tuning.stamp); });
    return kept;
  }
  return report;
}

absl::Status Collection::Keep(const Tuning& tuning) {
  RETURN_IF_ERROR(CheckOpen());
  MemoryBudget::Claim claim(engine_->budget);
  RETURN_IF_ERROR(Reserve(0, tuning.data.size(), claim));
  return store_.Decide([&] { return PutTuning{key_, SlotFor(tuning, *contents()), EncodeTuning(tuning)}; }).status();
}

CollectionInfo Collection::Describe() const {
  // In this order, a build that is reported finished is in the contents.
  IndexingState state = segments_->indexing();
  const std::shared_ptr<const Contents> now = contents();
  CollectionInfo info{.settings = settings(),
                      .ignore = schema_.distance.ignore,
                      .indexing = state.indexing,
                      .indexing_progress = state.progress,
                      .indexing_error = std::move(state.error),
                      .evaluations = searcher_.evaluations(),
                      .built_points = state.built_points,
                      .slowed_seconds = std::chrono::duration<double>(pacer_.waited()).count(),
                      .recall = recall_->Read()};
  for (const auto& [slot, tuning] : now->tunings) info.memory_bytes += tuning->data.size();
  for (const auto& segment : now->segments) {
    info.points += segment->size();
    info.memory_bytes += segment->MemoryBytes();
    if (!segment->sealed()) continue;
    ++info.segments;
    info.indexed_points += segment->size();
    info.embeddings += segment->embeddings();
  }
  if (settings().sparse()) {
    info.ratings = {static_cast<size_t>(now->ratings->tally.total()), recommender_.Popular(*now)->size(),
                    now->ratings->scale};
  }
  info.deleted_points = now->rows() - info.points;
  if (settings().profile == Profile::kGuaranteed)
    info.guarantee = schema_.GuaranteeAt(std::max(info.points, settings().expected_points));
  return info;
}

}  // namespace robustnn
