#ifndef ROBUSTNN_CORE_RECORDS_PAYLOAD_COLUMN_H_
#define ROBUSTNN_CORE_RECORDS_PAYLOAD_COLUMN_H_

#include <cstddef>
#include <cstdint>
#include <list>
#include <map>
#include <memory>
#include <mutex>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/records/filter.h"
#include "core/records/payload.h"
#include "core/records/row_set.h"

namespace robustnn {

// The payloads of one segment, by row, and an index of every field in them. Thread-safe and immutable.
class PayloadColumn {
 public:
  // One for each row, or none. A column of empty payloads takes no memory.
  explicit PayloadColumn(std::span<const std::string_view> payloads = {});

  std::string_view operator[](size_t row) const {
    return starts_.empty() ? "" : std::string_view(bytes_).substr(starts_[row], starts_[row + 1] - starts_[row]);
  }
  size_t MemoryBytes() const { return memory_bytes_; }
  // What a column takes for one payload if no other has its values, and its fields are common ones.
  static size_t BytesFor(const Payload& payload);

  // Each adds the rows that meet the condition to `rows`, reading no payload.
  void Select(const Filter::AnyOf& condition, RowSet& rows) const;
  void Select(const Filter::Range& condition, RowSet& rows) const;
  void Select(const Filter::Has& condition, RowSet& rows) const;

 private:
  // The rows of values[i] are rows[starts[i]] up to rows[starts[i + 1]], so those of a range are one run.
  struct Field {
    std::vector<Scalar> values;
    std::vector<size_t> starts;
    std::vector<uint32_t> rows;

    std::span<const uint32_t> Run(size_t first, size_t end) const {
      return std::span(rows).subspan(starts[first], starts[end] - starts[first]);
    }
  };

  // Setting a bit for each row of a long run takes longer than the search that follows, so the last
  // few are kept as sets, most recent first.
  struct Recent {
    struct Entry {
      std::span<const uint32_t> run;
      std::shared_ptr<const RowSet> rows;
    };

    std::mutex mutex;
    std::list<Entry> entries;
  };

  void Index();
  const Field* Find(const std::string& field) const;
  void AddRun(std::span<const uint32_t> run, RowSet& rows) const;
  std::shared_ptr<const RowSet> SetOf(std::span<const uint32_t> run, size_t rows) const;

  std::string bytes_;
  std::vector<size_t> starts_;
  std::map<std::string, Field> fields_;
  std::unique_ptr<Recent> recent_ = std::make_unique<Recent>();
  size_t memory_bytes_ = 0;
};

}  // namespace robustnn

#endif  // ROBUSTNN_CORE_RECORDS_PAYLOAD_COLUMN_H_
