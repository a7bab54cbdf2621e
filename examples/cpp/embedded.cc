// The engine inside a program, with no server.

#include <iostream>
#include <vector>

#include "core/collection/catalog.h"

int main() {
  using robustnn::VectorsView;
  // To keep the data, also pass a store from OpenRocksStore, and call Load.
  robustnn::Catalog catalog({.threads = 2});
  const auto collection = catalog.Create("example", {.dimension = 4, .distance = {.ignore = 2U}}).value();

  const std::vector<float> points = {3, 4, 0, 5, 3, 2, 1, 2, 2, 3, 3, 1};
  if (!collection->Upsert({"a", "b", "c"}, VectorsView::Of(points, 4)).ok()) return 1;

  const std::vector<float> query = {1, 2, 1, 5};
  const auto results = collection->Search(VectorsView::Of(query, 4), {.limit = 3}).value();
  for (const auto& neighbor : results[0].neighbors) std::cout << neighbor.id << ' ' << neighbor.distance << '\n';
}
