#include "core/collection/point_reads.h"

#include <algorithm>
#include <memory>
#include <queue>

#include "core/collection/limits.h"
#include "core/records/shard.h"
#include "core/runtime/refusal.h"
#include "core/sparse/ratings.h"

namespace robustnn {
namespace {

// Of a message of 4 MiB, beside its `next` and the other fields.
constexpr size_t kPageBytes = (size_t{4} << 20) - (2 * limits::kIdBytes);
// What a message adds to each point, and the most that it stretches a payload: a list entry of one
// stored byte, -1, takes 13.
constexpr size_t kFramingBytes = 32;
constexpr size_t kPayloadStretch = 13;
// What it adds to each item's name.
constexpr size_t kRatingBytes = 12;

// Copies points out of segments, or out of what shards have read.
class Copier {
 public:
  Copier(const CollectionSettings& settings, ReadOptions read) : batch_(EmptyRead(settings, read)), read_(read) {}

  size_t size() const { return batch_.size(); }

  // Copies the point unless the reply would then take more than `most` bytes, and returns whether it did.
  template <class Points>
  bool Copy(const Points& points, uint32_t row, size_t payload_stretch, size_t most) {
    const std::string_view payload = read_.payloads ? PayloadOf(points, row) : "";
    bytes_ += kFramingBytes + IdOf(points, row).size() + (payload_stretch * payload.size()) +
              (batch_.vectors().sparse() ? RatingBytes(points, row) : batch_.vectors().row_bytes());
    if (bytes_ > most) return false;
    batch_.Add(IdOf(points, row), read_.vectors ? VectorOf(points, row) : VectorsView(), EncodedPayload(payload));
    return true;
  }

  PointBatch Finish() && { return std::move(batch_); }

 private:
  static const std::string& IdOf(const PointSet& points, uint32_t row) { return points.id(row); }
  static const std::string& IdOf(const PointBatch& points, uint32_t row) { return points.ids[row]; }
  static std::string_view PayloadOf(const PointSet& points, uint32_t row) { return points.payloads()[row]; }
  static std::string_view PayloadOf(const PointBatch& points, uint32_t row) { return points.payloads[row]; }
  static VectorsView VectorOf(const PointSet& points, uint32_t row) { return points.Vector(row); }
  static VectorsView VectorOf(const PointBatch& points, uint32_t row) { return points.vectors().Rows(row, 1); }

  static size_t RatingBytes(const PointSet& points, uint32_t row) {
    size_t bytes = 0;
    for (const uint32_t item : points.ratings()[row].items)
      bytes += kRatingBytes + points.ratings().items()[item].size();
    return bytes;
  }

  static size_t RatingBytes(const PointBatch& points, uint32_t row) {
    size_t bytes = 0;
    for (const Rating& rating : DecodeRatings(points.VectorBytes(row))) bytes += kRatingBytes + rating.item.size();
    return bytes;
  }

  PointBatch batch_;
  ReadOptions read_;
  size_t bytes_ = 0;
};

absl::Status TooLarge(size_t fitting_ids) {
  return Invalid("the points take more than the {} bytes of one reply; ask for {} or fewer at a time",
                 limits::kMessageBytes, fitting_ids);
}

// One segment's allowed rows, in the order of their ids.
struct Cursor {
  const PointSet* points;
  std::shared_ptr<const RowMask> mask;
  std::span<const uint32_t> rows;

  const std::string& id() const { return points->id(rows.front()); }
  bool operator>(const Cursor& other) const { return id() > other.id(); }
};

class MergedRows {
 public:
  bool empty() const { return cursors_.empty(); }
  const PointSet& points() const { return *cursors_.top().points; }
  uint32_t row() const { return cursors_.top().rows.front(); }

  void Add(Cursor cursor) {
    while (!cursor.rows.empty() && !Allows(cursor.mask.get(), cursor.rows.front()))
      cursor.rows = cursor.rows.subspan(1);
    if (!cursor.rows.empty()) cursors_.push(std::move(cursor));
  }

  void Advance() {
    Cursor cursor = cursors_.top();
    cursors_.pop();
    cursor.rows = cursor.rows.subspan(1);
    Add(std::move(cursor));
  }

 private:
  std::priority_queue<Cursor, std::vector<Cursor>, std::greater<>> cursors_;
};

}  // namespace

absl::Status NoSuchPoint(const std::string& id) {
  return absl::NotFoundError(fmt::format("the collection has no point with the id {}", Quoted(id)));
}

absl::StatusOr<FoundPoints> GetPoints(const Contents& contents, const CollectionSettings& settings,
                                      std::span<const std::string> ids, ReadOptions read) {
  Copier copier(settings, read);
  std::vector<std::string> missing;
  const std::vector<Place> places = contents.Locate(ids);
  for (size_t i = 0; i < ids.size(); ++i) {
    if (places[i].row == kNoRow) {
      missing.push_back(ids[i]);
    } else if (!copier.Copy(contents.PointsAt(places[i]), places[i].row, 1, limits::kMessageBytes)) {
      return TooLarge(i);
    }
  }
  return FoundPoints{std::move(copier).Finish(), std::move(missing)};
}

Page ScrollPoints(const Contents& contents, const CollectionSettings& settings, const ScrollOptions& options,
                  const Cancellation& cancellation) {
  MergedRows rows;
  for (const auto& segment : contents.segments) {
    if (cancellation.Requested()) return {};
    rows.Add({segment->points.get(), segment->Matching(options.filter, cancellation),
              segment->points->ids().RowsAfter(options.after)});
  }
  Copier copier(settings, options.read);
  while (!rows.empty() && copier.size() < options.limit &&
         copier.Copy(rows.points(), rows.row(), kPayloadStretch, kPageBytes)) {
    rows.Advance();
  }
  Page page{.points = std::move(copier).Finish()};
  if (!rows.empty()) page.next = page.points.ids.back();
  return page;
}

PointBatch EmptyRead(const CollectionSettings& settings, ReadOptions read) {
  return read.vectors ? PointBatch{.type = settings.element_type, .dimension = settings.dimension} : PointBatch();
}

absl::StatusOr<FoundPoints> MergeFound(std::span<const std::optional<PointBatch>> shards,
                                       const CollectionSettings& settings, std::span<const std::string> ids,
                                       ReadOptions read) {
  Copier copier(settings, read);
  std::vector<std::string> missing;
  std::vector<uint32_t> taken(shards.size());
  for (size_t i = 0; i < ids.size(); ++i) {
    const uint32_t shard = Shard::IndexOf(ids[i], shards.size());
    if (!shards[shard]) continue;
    const PointBatch& found = *shards[shard];
    if (taken[shard] == found.size() || found.ids[taken[shard]] != ids[i]) {
      missing.push_back(ids[i]);
    } else if (!copier.Copy(found, taken[shard]++, 1, limits::kMessageBytes)) {
      return TooLarge(i);
    }
  }
  return FoundPoints{std::move(copier).Finish(), std::move(missing)};
}

Page MergePages(std::span<const Page> pages, const CollectionSettings& settings, const ScrollOptions& options) {
  std::vector<std::pair<const Page*, uint32_t>> rows;
  for (const Page& page : pages) {
    for (uint32_t row = 0; row < page.points.size(); ++row) rows.emplace_back(&page, row);
  }
  std::ranges::sort(rows, {}, [](const auto& at) -> const std::string& { return at.first->points.ids[at.second]; });
  Copier copier(settings, options.read);
  bool more = false;
  for (const auto& [page, row] : rows) {
    // Nothing is known beyond the end of a shard's page, unless that was its last.
    more = copier.size() == options.limit || !copier.Copy(page->points, row, kPayloadStretch, kPageBytes) ||
           page->points.ids[row] == page->next;
    if (more) break;
  }
  Page merged{.points = std::move(copier).Finish()};
  if (more) merged.next = merged.points.ids.back();
  return merged;
}

size_t CountPoints(const Contents& contents, const std::optional<Filter>& filter, const Cancellation& cancellation) {
  size_t count = 0;
  for (const auto& segment : contents.segments) {
    count += CountAllowed(segment->Matching(filter, cancellation).get(), segment->rows());
  }
  return count;
}

std::vector<std::string> MatchingIds(const Contents& contents, const std::optional<Filter>& filter,
                                     const Cancellation& cancellation) {
  std::vector<std::string> ids;
  for (const auto& segment : contents.segments) {
    ForEachAllowed(segment->Matching(filter, cancellation).get(), segment->rows(),
                   [&](uint32_t row) { ids.push_back(segment->points->id(row)); });
  }
  return ids;
}

}  // namespace robustnn
