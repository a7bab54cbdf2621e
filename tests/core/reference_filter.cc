#include "tests/core/reference_filter.h"

#include <algorithm>

namespace robustnn::testing {
namespace {

Scalar AsDouble(const Scalar& value) {
  const auto* whole = std::get_if<int64_t>(&value);
  return whole != nullptr ? static_cast<double>(*whole) : value;
}

bool IsWithin(const Scalar& value, const std::optional<Filter::Bound>& bound, bool lower) {
  if (!bound) return true;
  const Scalar limit = AsDouble(bound->value);
  if (value.index() != limit.index()) return false;
  return value == limit ? bound->inclusive : (value > limit) == lower;
}

struct Point {
  const std::string& id;
  const Payload& payload;

  bool Any(const std::string& field, const auto& holds) const {
    return payload.contains(field) && std::ranges::any_of(EntriesOf(payload.at(field)), holds, AsDouble);
  }

  bool operator()(const Filter& filter) const { return std::visit(*this, filter.condition); }
  bool operator()(const Filter::All& all) const { return std::ranges::all_of(all.filters, *this); }
  bool operator()(const Filter::Any& any) const { return std::ranges::any_of(any.filters, *this); }
  bool operator()(const Filter::None& none) const { return std::ranges::none_of(none.filters, *this); }
  bool operator()(const Filter::Ids& ids) const { return std::ranges::count(ids.ids, id) > 0; }
  bool operator()(const Filter::Has& has) const {
    return Any(has.field, [](const Scalar&) { return true; });
  }
  bool operator()(const Filter::AnyOf& any_of) const {
    return Any(any_of.field,
               [&](const Scalar& value) { return std::ranges::count(any_of.values, value, AsDouble) > 0; });
  }
  bool operator()(const Filter::Range& range) const {
    return Any(range.field, [&](const Scalar& value) {
      return IsWithin(value, range.lower, true) && IsWithin(value, range.upper, false);
    });
  }
};

std::string AnyField(Random& random) { return random.OneOf({"a", "b", "c"}); }
Scalar AnyText(Random& random) { return random.OneOf({"", "1", "rock", "rocks", "a value too long to be inline"}); }

Scalar AnyNumber(Random& random) {
  const int64_t whole = static_cast<int64_t>(random.Between(0, 6)) - 3;
  return random.Chance(0.5) ? Scalar(whole) : Scalar(static_cast<double>(whole) / 2);
}

Scalar AnyScalar(Random& random) {
  if (random.Chance(0.2)) return random.Chance(0.5);
  return random.Chance(0.5) ? AnyText(random) : AnyNumber(random);
}

auto Several(Random& random, size_t most, const auto& make) {
  std::vector<decltype(make())> made(random.Between(0, most));
  std::ranges::generate(made, make);
  return made;
}

Filter::Range AnyRange(Random& random) {
  const auto value = random.Chance(0.3) ? AnyText : AnyNumber;
  Filter::Range range{AnyField(random)};
  if (random.Chance(0.6)) range.lower = {value(random), random.Chance(0.5)};
  if (!range.lower || random.Chance(0.5)) range.upper = {value(random), random.Chance(0.5)};
  return range;
}

}  // namespace

bool ReferenceMatches(const Filter& filter, const std::string& id, const Payload& payload) {
  return Point{id, payload}(filter);
}

Payload AnyPayload(Random& random) {
  Payload payload;
  for (const std::string& field : Several(random, 3, [&] { return AnyField(random); })) {
    payload[field] = random.Chance(0.7) ? PayloadValue(AnyScalar(random))
                                        : PayloadValue(Several(random, 3, [&] { return AnyScalar(random); }));
  }
  return payload;
}

Filter AnyFilter(Random& random, size_t ids, int depth) {
  const auto parts = [&] { return Several(random, 3, [&] { return AnyFilter(random, ids, depth - 1); }); };
  switch (random.Between(0, depth > 1 ? 6 : 3)) {
    case 0:
      return {Filter::AnyOf{AnyField(random), Several(random, 4, [&] { return AnyScalar(random); })}};
    case 1:
      return {AnyRange(random)};
    case 2:
      return {Filter::Has{AnyField(random)}};
    case 3:
      return {Filter::Ids{Several(random, 30, [&] { return std::to_string(random.Between(0, ids)); })}};
    case 4:
      return {Filter::All{parts()}};
    case 5:
      return {Filter::Any{parts()}};
    default:
      return {Filter::None{parts()}};
  }
}

}  // namespace robustnn::testing
