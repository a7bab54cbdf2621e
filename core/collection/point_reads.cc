#include "core/collection/point_reads.h"

#include <algorithm>
#include <memory>
#include <queue>

#include "core/collection/limits.h"
#include "core/runtime/refusal.h"

namespace robustnn {
namespace {

constexpr size_t kPageBytes = size_t{4} << 20;
// What a message adds to each point, and the most that it stretches a payload: a list entry of one
// stored byte, -1, takes 13.
constexpr size_t kFramingBytes = 32;
constexpr size_t kPayloadStretch = 13;
// What it adds to each item's name.
constexpr size_t kRatingBytes = 12;

// Copies points out of segments.
class Copier {
 public:
  Copier(const CollectionSettings& settings, ReadOptions read)
      : batch_(read.vectors ? PointBatch{.type = settings.element_type, .dimension = settings.dimension}
                            : PointBatch()),
        read_(read) {}

  size_t size() const { return batch_.size(); }

  size_t BytesOf(const PointSet& points, uint32_t row, size_t payload_stretch) const {
    return kFramingBytes + points.id(row).size() + VectorBytes(points, row) +
           (payload_stretch * PayloadOf(points, row).size());
  }

  void Copy(const PointSet& points, uint32_t row) {
    batch_.Add(points.id(row), read_.vectors ? points.Vector(row) : VectorsView(),
               EncodedPayload(PayloadOf(points, row)));
  }

  PointBatch Finish() && { return std::move(batch_); }

 private:
  size_t VectorBytes(const PointSet& points, uint32_t row) const {
    if (!batch_.vectors().sparse()) return batch_.vectors().row_bytes();
    size_t bytes = 0;
    for (const uint32_t item : points.ratings()[row].items)
      bytes += kRatingBytes + points.ratings().items()[item].size();
    return bytes;
  }

  std::string_view PayloadOf(const PointSet& points, uint32_t row) const {
    return read_.payloads ? points.payloads()[row] : "";
  }

  PointBatch batch_;
  ReadOptions read_;
};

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
  size_t bytes = 0;
  const std::vector<Place> places = contents.Locate(ids);
  for (size_t i = 0; i < ids.size(); ++i) {
    if (places[i].row == kNoRow) {
      missing.push_back(ids[i]);
      continue;
    }
    bytes += copier.BytesOf(contents.PointsAt(places[i]), places[i].row, 1);
    if (bytes > limits::kMessageBytes) {
      return Invalid("the points take more than the {} bytes of one reply; ask for {} or fewer at a time",
                     limits::kMessageBytes, i);
    }
    copier.Copy(contents.PointsAt(places[i]), places[i].row);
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
  for (size_t bytes = 2 * limits::kIdBytes; !rows.empty() && copier.size() < options.limit; rows.Advance()) {
    bytes += copier.BytesOf(rows.points(), rows.row(), kPayloadStretch);
    if (bytes > kPageBytes) break;
    copier.Copy(rows.points(), rows.row());
  }
  Page page{.points = std::move(copier).Finish()};
  if (!rows.empty()) page.next = page.points.ids.back();
  return page;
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
