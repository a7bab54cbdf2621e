#include "core/records/id_column.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include "core/runtime/page_allocator.h"

namespace robustnn {

IdColumn::IdColumn(std::vector<std::string> ids) : ids_(std::move(ids)), rows_(0, {ids_.data()}, {ids_.data()}) {
  rows_.reserve(ids_.size());
  for (uint32_t row = 0; row < ids_.size(); ++row) {
    rows_.insert(row);
    memory_bytes_ += BytesFor(ids_[row]);
  }
}

size_t IdColumn::BytesFor(const std::string& id) {
  // The hash table at its emptiest, and the order.
  constexpr size_t kLookupBytes = 16;
  return sizeof(std::string) + HeapBytes(id) + kLookupBytes;
}

std::span<const uint32_t> IdColumn::RowsAfter(std::string_view after) const {
  std::vector<uint32_t>& rows = order_->rows;
  const auto id_of = [this](uint32_t row) -> std::string_view { return ids_[row]; };
  std::call_once(order_->sorted, [&] {
    rows.resize(size());
    std::iota(rows.begin(), rows.end(), 0);
    std::ranges::sort(rows, {}, id_of);
  });
  return {std::ranges::upper_bound(rows, after, {}, id_of), rows.end()};
}

}  // namespace robustnn
