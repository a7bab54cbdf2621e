#include "tests/bench/reference_knapsack.h"

#include <algorithm>
#include <cstddef>
#include <functional>
#include <vector>

namespace robustnn::bench {
namespace {

struct Item {
  double ratio = 0;
  double term = 0;
  double cost = 0;
};

// One way to settle the items so far.
struct Choice {
  double spent = 0;
  double kept = 0;
};

struct Greedy {
  double kept = 0;
  // The ratio of the first item that did not fit.
  double price = 0;
};

Greedy DropInOrder(const std::vector<Item>& items, double budget) {
  Greedy greedy;
  for (const Item& item : items) {
    if (item.cost <= budget) {
      budget -= item.cost;
    } else {
      greedy.kept += item.term;
      greedy.price = std::max(greedy.price, item.ratio);
    }
  }
  return greedy;
}

// Fills `next` with each choice both keeping and dropping `item`, less those that are hopeless and
// those that another beats on both counts. Both lists are in order of `spent`.
void Extend(const std::vector<Choice>& choices, const Item& item, const auto& hopeful, std::vector<Choice>& next) {
  next.clear();
  auto keeping = choices.begin();
  const auto offer = [&](Choice choice) {
    if (hopeful(choice) && (next.empty() || choice.kept < next.back().kept)) next.push_back(choice);
  };
  for (const Choice& dropping : choices) {
    const double spent = dropping.spent + item.cost;
    for (; keeping != choices.end() && keeping->spent <= spent; ++keeping) {
      offer({.spent = keeping->spent, .kept = keeping->kept + item.term});
    }
    offer({.spent = spent, .kept = dropping.kept});
  }
}

}  // namespace

// Nemhauser and Ullmann's lists, pruned by the fractional bound against the greedy answer.
double LeastKept(std::span<const float> terms, std::span<const float> costs, double budget) {
  std::vector<Item> items(terms.size());
  for (size_t i = 0; i < items.size(); ++i) items[i] = {terms[i] / costs[i], terms[i], costs[i]};
  std::ranges::sort(items, std::greater(), &Item::ratio);
  const Greedy greedy = DropInOrder(items, budget);

  const auto capped = [&](const Item& item) { return std::min(item.term, greedy.price * item.cost); };
  double unsettled = 0;
  for (const Item& item : items) unsettled += capped(item);
  const auto hopeful = [&](Choice choice) {
    return choice.spent <= budget && choice.kept + unsettled - (greedy.price * (budget - choice.spent)) < greedy.kept;
  };

  std::vector<Choice> choices(1);
  std::vector<Choice> next;
  for (const Item& item : items) {
    unsettled -= capped(item);
    Extend(choices, item, hopeful, next);
    if (next.empty()) return greedy.kept;
    choices.swap(next);
  }
  return std::min(greedy.kept, choices.back().kept);
}

}  // namespace robustnn::bench
