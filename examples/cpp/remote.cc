// Searches the collection "example" of a running server.

#include <iostream>
#include <vector>

#include "client/cpp/client.h"

int main(int argc, char** argv) {
  const robustnn::client::Client client({.address = argc > 1 ? argv[1] : "127.0.0.1:50051"});
  const std::vector<float> query = {1, 2, 1, 5};
  const auto found = client.Search("example", robustnn::client::Vectors(query));
  if (!found.ok()) {
    std::cerr << found.status() << '\n';
    return 1;
  }
  for (const auto& neighbor : found->neighbors()) std::cout << neighbor.id() << ' ' << neighbor.distance() << '\n';
}
