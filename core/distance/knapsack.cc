#include "core/distance/knapsack.h"

#include <algorithm>
#include <cstdint>
#include <numeric>
#include <vector>

namespace robustnn {
namespace {

constexpr uint32_t kNone = UINT32_MAX;

// Works on items in descending order of value for price. Keeps its memory from one problem to the next.
class Solver {
 public:
  bool Solve(std::span<KnapsackItem> items, double room, double tolerance, size_t most_steps) {
    items_ = items;
    Prepare();
    StartFromCover(room);
    return Branch(room, tolerance, most_steps);
  }

 private:
  struct Totals {
    double value = 0;
    double price = 0;
  };

  void Prepare() {
    before_.assign(1, {});
    for (const KnapsackItem& item : items_) {
      before_.push_back({before_.back().value + item.value, before_.back().price + item.price});
    }
    path_.resize(items_.size());
    std::iota(path_.begin(), path_.end(), 0);
    std::ranges::sort(path_, {}, [&](uint32_t i) { return std::pair(items_[i].price, i); });
    better_alike_.assign(items_.size(), kNone);
    for (size_t i = 1; i < path_.size(); ++i) {
      if (items_[path_[i]].price == items_[path_[i - 1]].price) better_alike_[path_[i]] = path_[i - 1];
    }
    path_.clear();
    on_path_.assign(items_.size(), 0);
  }

  // Leaves items from the worst up until the rest would fit, trying each item that would complete
  // that as the last. The best such choice leaves at most twice the least possible value.
  void StartFromCover(double room) {
    const Totals all = before_.back();
    Totals left;
    size_t last = items_.size();
    best_ = all.price <= room ? all.value : -1;
    for (size_t i = items_.size(); i-- > 0;) {
      KnapsackItem& item = items_[i];
      item.taken = all.price - left.price - item.price <= room;
      if (!item.taken) {
        left = {left.value + item.value, left.price + item.price};
      } else if (all.value - left.value - item.value > best_) {
        best_ = all.value - left.value - item.value;
        last = i;
      }
    }
    if (last == items_.size()) return;
    for (KnapsackItem& item : items_.first(last)) item.taken = true;
    items_[last].taken = false;
  }

  // The most value that items from `first` on could add if they could be split.
  double Bound(size_t first, double room) const {
    const double reach = before_[first].price + room;
    const size_t end = std::ranges::upper_bound(before_, reach, {}, &Totals::price) - before_.begin() - 1;
    const double whole = before_[end].value - before_[first].value;
    return end == items_.size() ? whole
                                : whole + ((reach - before_[end].price) * items_[end].value / items_[end].price);
  }

  // Depth first. Among items of one price the better is always taken first, so few distinct prices
  // make few branches, and one price makes none.
  bool Branch(double room, double tolerance, size_t most_steps) {
    double value = 0;
    size_t next = 0;
    for (size_t step = 0; step < most_steps; ++step) {
      for (; next < items_.size() && !CanTake(next, room); ++next) ++step;
      if (next < items_.size() && value + Bound(next, room) > best_ + tolerance) {
        path_.push_back(next);
        on_path_[next] = 1;
        room -= items_[next].price;
        value += items_[next++].value;
        continue;
      }
      if (value > best_) Record(value);
      if (path_.empty()) return true;
      next = path_.back();
      path_.pop_back();
      on_path_[next] = 0;
      room += items_[next].price;
      value -= items_[next++].value;
    }
    return false;
  }

  bool CanTake(size_t i, double room) const {
    return items_[i].price <= room && (better_alike_[i] == kNone || on_path_[better_alike_[i]] != 0);
  }

  void Record(double value) {
    best_ = value;
    for (size_t i = 0; i < items_.size(); ++i) items_[i].taken = on_path_[i] != 0;
  }

  std::span<KnapsackItem> items_;
  std::vector<Totals> before_;          // Of the items before each.
  std::vector<uint32_t> better_alike_;  // The nearest earlier item of the same price.
  std::vector<uint32_t> path_;
  std::vector<uint8_t> on_path_;
  double best_ = 0;  // The value of the items marked taken.
};

}  // namespace

bool SolveKnapsack(std::span<KnapsackItem> items, double room, double tolerance, size_t most_steps) {
  // Rounding can tie the ratios of items of one price, and the more valuable must still come first.
  std::ranges::sort(items, {},
                    [](const KnapsackItem& item) { return std::pair(-item.value / item.price, -item.value); });
  thread_local Solver solver;
  return solver.Solve(items, room, tolerance, most_steps);
}

}  // namespace robustnn
