#include <iostream>
#include <string>
#include <vector>

#include "client/cpp/client.h"

int main(int argc, char** argv) {
  using robustnn::client::Vectors;
  const robustnn::client::Client client({.address = argc > 1 ? argv[1] : "127.0.0.1:50051"});
  const auto fail = [](const absl::Status& status) {
    std::cerr << status << '\n';
    return 1;
  };

  robustnn::v1::CollectionSettings settings;
  settings.set_dimension(4);
  settings.mutable_distance()->set_ignore(2);
  const auto created = client.CreateCollection("example", settings);
  if (!created.ok()) return fail(created.status());

  const std::vector<std::string> ids = {"a", "b", "c"};
  const std::vector<float> points = {3, 4, 0, 5, 3, 2, 1, 2, 2, 3, 3, 1};
  const auto stored = client.Upsert("example", {.ids = ids, .vectors = Vectors(points, 4)});
  if (!stored.ok()) return fail(stored.status());

  const std::vector<float> query = {1, 2, 1, 5};
  const auto found = client.Search("example", Vectors(query));
  if (!found.ok()) return fail(found.status());
  for (const auto& neighbor : found->neighbors()) std::cout << neighbor.id() << ' ' << neighbor.distance() << '\n';
}
