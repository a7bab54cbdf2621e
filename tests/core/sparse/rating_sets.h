#ifndef ROBUSTNN_TESTS_CORE_SPARSE_RATING_SETS_H_
#define ROBUSTNN_TESTS_CORE_SPARSE_RATING_SETS_H_

#include <map>
#include <string>
#include <vector>

#include "core/collection/catalog.h"
#include "core/sparse/ratings.h"
#include "tests/core/properties.h"

namespace robustnn::testing {

using UserRatings = std::map<std::string, float>;
using Users = std::map<std::string, UserRatings>;

inline std::string ItemName(size_t item) { return "i" + std::to_string(item); }

// Low numbers are far more popular, so that a segment has both columns and lists.
inline UserRatings RandomRatings(Random& random, size_t items, bool stars) {
  UserRatings ratings;
  for (size_t count = random.Between(1, random.Chance(0.1) ? items : 12); count > 0; --count) {
    const double value = stars ? static_cast<double>(random.Between(1, 5)) : 3 * random.Normal();
    ratings[ItemName(random.Between(0, random.Between(0, random.Between(0, items - 1))))] =
        static_cast<float>(random.Chance(0.02) ? 1e6 : value);
  }
  return ratings;
}

inline SparseRows RowsOf(const Users& users) {
  SparseRows rows;
  for (const auto& [id, given] : users) {
    std::vector<Rating> ratings;
    for (const auto& [item, value] : given) ratings.push_back({item, value});
    rows.Add(ratings);
  }
  return rows;
}

inline std::vector<std::string> IdsOf(const Users& users) {
  std::vector<std::string> ids;
  for (const auto& [id, ratings] : users) ids.push_back(id);
  return ids;
}

inline std::shared_ptr<Collection> LoadRatings(Catalog& catalog, const std::string& name, const Users& users,
                                               bool center = false) {
  auto collection = catalog.Create(name, {.element_type = ElementType::kSparse, .center = center}).value();
  collection->Upsert(IdsOf(users), RowsOf(users).view()).value();
  return collection;
}

}  // namespace robustnn::testing

#endif  // ROBUSTNN_TESTS_CORE_SPARSE_RATING_SETS_H_
