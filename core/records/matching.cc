#include "core/records/matching.h"

#include <span>

namespace robustnn {
namespace {

class Matcher {
 public:
  Matcher(const IdColumn& ids, const PayloadColumn& payloads, const Cancellation& cancellation)
      : ids_(ids), payloads_(payloads), cancellation_(cancellation) {}

  RowSet AnyOf(std::span<const Filter> filters) const {
    RowSet rows(ids_.size());
    for (const Filter& filter : filters) {
      if (cancellation_.Requested()) break;
      std::visit([&](const auto& condition) { Add(condition, rows); }, filter.condition);
    }
    return rows;
  }

 private:
  void Add(const auto& on_payload, RowSet& rows) const { payloads_.Select(on_payload, rows); }

  void Add(const Filter::Ids& condition, RowSet& rows) const {
    for (const std::string& id : condition.ids) {
      if (const uint32_t row = ids_.Find(HashedId(id)); row != kNoRow) rows.Add(row);
    }
  }

  void Add(const Filter::All& condition, RowSet& rows) const {
    RowSet common = RowSet::All(ids_.size());
    for (const Filter& filter : condition.filters) common.Intersect(AnyOf({&filter, 1}));
    rows.Unite(common);
  }

  void Add(const Filter::Any& condition, RowSet& rows) const { rows.Unite(AnyOf(condition.filters)); }

  void Add(const Filter::None& condition, RowSet& rows) const {
    RowSet others = AnyOf(condition.filters);
    others.Invert();
    rows.Unite(others);
  }

  const IdColumn& ids_;
  const PayloadColumn& payloads_;
  const Cancellation& cancellation_;
};

}  // namespace

RowSet MatchingRows(const Filter& filter, const IdColumn& ids, const PayloadColumn& payloads,
                    const Cancellation& cancellation) {
  return Matcher(ids, payloads, cancellation).AnyOf({&filter, 1});
}

}  // namespace robustnn
