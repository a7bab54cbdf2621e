#include "core/records/payload_column.h"

#include <algorithm>
#include <utility>

#include "absl/container/btree_map.h"
#include "core/runtime/page_allocator.h"

namespace robustnn {
namespace {

constexpr size_t kRecentSets = 16;
// A run is worth keeping as a set if it is this long, and has a row for each word of the set.
constexpr size_t kShortestKeptRun = 1024;
constexpr size_t kRowsPerWord = 64;

struct Before {
  bool operator()(const Scalar& a, const Scalar& b) const { return std::is_lt(Compare(a, b)); }
};

// How many of `values` lie below `bound`, counting an equal one if `or_equal`.
size_t Rank(const std::vector<Scalar>& values, const Scalar& bound, bool or_equal) {
  return (or_equal ? std::ranges::upper_bound(values, bound, Before())
                   : std::ranges::lower_bound(values, bound, Before())) -
         values.begin();
}

}  // namespace

PayloadColumn::PayloadColumn(std::span<const std::string_view> payloads) {
  size_t total = 0;
  for (const std::string_view payload : payloads) total += payload.size();
  if (total == 0) return;
  bytes_.reserve(total);
  starts_.reserve(payloads.size() + 1);
  starts_.push_back(0);
  for (const std::string_view payload : payloads) starts_.push_back(bytes_.append(payload).size());
  memory_bytes_ = total + HeapBytes(starts_) + (kRecentSets * payloads.size() / 8);
  Index();
}

size_t PayloadColumn::BytesFor(const Payload& payload) {
  size_t bytes = 0;
  for (const auto& [name, value] : payload) {
    bytes += sizeof(size_t) + name.size();
    for (const Scalar& entry : EntriesOf(value)) {
      const auto* text = std::get_if<std::string>(&entry);
      bytes += sizeof entry + (3 * sizeof(size_t)) + (text != nullptr ? 2 * HeapBytes(*text) : 0);
    }
  }
  return bytes;
}

void PayloadColumn::Index() {
  // The node of the map, and the allocator's share of the three vectors.
  constexpr size_t kFieldBytes = sizeof(std::string) + sizeof(Field) + 96;
  std::map<std::string, absl::btree_map<Scalar, std::vector<uint32_t>, Before>> gathered;
  for (uint32_t row = 0; row + 1 < starts_.size(); ++row) {
    for (const auto& [name, value] : DecodePayload((*this)[row])) {
      auto& rows_by_value = gathered[name];
      for (const Scalar& entry : EntriesOf(value)) rows_by_value[entry].push_back(row);
    }
  }
  for (; !gathered.empty(); gathered.erase(gathered.begin())) {
    const auto& [name, rows_by_value] = *gathered.begin();
    Field& field = fields_[name];
    field.values.reserve(rows_by_value.size());
    field.starts.reserve(rows_by_value.size() + 1);
    field.starts.push_back(0);
    for (const auto& [value, rows] : rows_by_value) {
      field.values.push_back(value);
      field.rows.insert(field.rows.end(), rows.begin(), rows.end());
      field.starts.push_back(field.rows.size());
      if (const auto* text = std::get_if<std::string>(&value)) memory_bytes_ += HeapBytes(*text);
    }
    field.rows.shrink_to_fit();
    memory_bytes_ +=
        kFieldBytes + HeapBytes(name) + HeapBytes(field.values) + HeapBytes(field.starts) + HeapBytes(field.rows);
  }
}

const PayloadColumn::Field* PayloadColumn::Find(const std::string& field) const {
  const auto found = fields_.find(field);
  return found == fields_.end() ? nullptr : &found->second;
}

std::shared_ptr<const RowSet> PayloadColumn::SetOf(std::span<const uint32_t> run, size_t rows) const {
  std::list<Recent::Entry>& entries = recent_->entries;
  std::unique_lock lock(recent_->mutex);
  const auto known = std::ranges::find_if(
      entries, [&](const auto& entry) { return entry.run.data() == run.data() && entry.run.size() == run.size(); });
  if (known != entries.end()) {
    entries.splice(entries.begin(), entries, known);
    return known->rows;
  }
  lock.unlock();
  const auto set = std::make_shared<RowSet>(rows);
  for (const uint32_t row : run) set->Add(row);
  lock.lock();
  entries.push_front({run, set});
  if (entries.size() > kRecentSets) entries.pop_back();
  return set;
}

void PayloadColumn::AddRun(std::span<const uint32_t> run, RowSet& rows) const {
  if (run.size() >= std::max(kShortestKeptRun, rows.rows() / kRowsPerWord)) {
    rows.Unite(*SetOf(run, rows.rows()));
  } else {
    for (const uint32_t row : run) rows.Add(row);
  }
}

void PayloadColumn::Select(const Filter::AnyOf& condition, RowSet& rows) const {
  const Field* field = Find(condition.field);
  if (field == nullptr) return;
  // A value given many times is looked at once.
  std::vector<size_t> ranks;
  for (const Scalar& value : condition.values) {
    const size_t rank = Rank(field->values, value, false);
    if (rank < field->values.size() && !Before()(value, field->values[rank])) ranks.push_back(rank);
  }
  std::ranges::sort(ranks);
  ranks.erase(std::ranges::unique(ranks).begin(), ranks.end());
  for (const size_t rank : ranks) AddRun(field->Run(rank, rank + 1), rows);
}

void PayloadColumn::Select(const Filter::Range& condition, RowSet& rows) const {
  const Field* field = Find(condition.field);
  if (field == nullptr) return;
  const std::vector<Scalar>& values = field->values;
  const auto& [name, lower, upper] = condition;
  const auto of_kind = std::ranges::equal_range(values, KindOf((lower ? lower : upper)->value), {}, KindOf);
  const size_t first = lower ? Rank(values, lower->value, !lower->inclusive) : of_kind.begin() - values.begin();
  const size_t end = upper ? Rank(values, upper->value, upper->inclusive) : of_kind.end() - values.begin();
  if (first < end) AddRun(field->Run(first, end), rows);
}

void PayloadColumn::Select(const Filter::Has& condition, RowSet& rows) const {
  if (const Field* field = Find(condition.field)) AddRun(field->rows, rows);
}

}  // namespace robustnn
