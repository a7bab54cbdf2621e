#include "core/distance/capped_kernels.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <utility>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "core/distance/capped_kernels.cc"
#include <hwy/foreach_target.h>  // IWYU pragma: keep

#include "core/distance/terms-inl.h"

HWY_BEFORE_NAMESPACE();
namespace robustnn::HWY_NAMESPACE {
namespace {

// Adds the vector's 128-bit blocks together.
template <class D>
HWY_INLINE void StoreFolded(D lanes, hn::Vec<D> values, uint32_t* out) {
  if constexpr (hn::MaxLanes(D()) <= 4) {
    hn::StoreU(values, lanes, out);
  } else {
    const hn::Half<D> half;
    StoreFolded(half, hn::Add(hn::LowerHalf(half, values), hn::UpperHalf(half, values)), out);
  }
}

// Stores the totals of four vectors, for a third of the work of four separate reductions.
template <class D, class V>
HWY_INLINE void StoreTotals(D lanes, V a, V b, V c, V d, uint32_t* out) {
  const hn::Repartition<uint64_t, D> pairs;
  const auto ab = hn::BitCast(pairs, hn::Add(hn::InterleaveLower(lanes, a, b), hn::InterleaveUpper(lanes, a, b)));
  const auto cd = hn::BitCast(pairs, hn::Add(hn::InterleaveLower(lanes, c, d), hn::InterleaveUpper(lanes, c, d)));
  StoreFolded(lanes,
              hn::Add(hn::BitCast(lanes, hn::InterleaveLower(pairs, ab, cd)),
                      hn::BitCast(lanes, hn::InterleaveUpper(pairs, ab, cd))),
              out);
}

// Rows are fetched about 4 KiB before they are read, which covers the wait for memory.
size_t RowsAhead(size_t stride) { return std::max<size_t>(4, 4096 / std::bit_ceil(stride)); }

template <class D>
HWY_INLINE hn::Vec<D> LookUp(D bytes, const uint8_t* table, hn::Vec<D> level) {
#if HWY_TARGET == HWY_AVX3_DL
  if constexpr (hn::MaxLanes(D()) == LevelRule::kTop + 1) {
    return {_mm512_maskz_permutexvar_epi8(UINT64_MAX, level.raw, hn::LoadU(bytes, table).raw)};
  }
#endif
  const auto within = hn::And(level, hn::Set(bytes, 15));
  const auto quarter = [&](size_t i)
                           HWY_ATTR { return hn::TableLookupBytes(hn::LoadDup128(bytes, table + (16 * i)), within); };
  const auto odd = hn::TestBit(level, hn::Set(bytes, 16));
  return hn::IfThenElse(hn::TestBit(level, hn::Set(bytes, 32)), hn::IfThenElse(odd, quarter(3), quarter(2)),
                        hn::IfThenElse(odd, quarter(1), quarter(0)));
}

// The level of each gap, by the multipliers of the coordinates from `at` on.
template <class D>
HWY_INLINE hn::Vec<D> Levels(D bytes, const CappedQuery& query, size_t at, hn::Vec<D> gap) {
  const hn::Repartition<uint16_t, D> words;
  const auto pairs = hn::BitCast(words, hn::SaturatedSub(gap, hn::Set(bytes, query.levels().slack)));
  const auto times = [&](auto values, size_t parity)
                         HWY_ATTR { return hn::Mul(values, hn::Load(words, query.multipliers(parity) + (at / 2))); };
  const auto low_byte = hn::Set(words, UINT8_MAX);
  const auto level = hn::Or(hn::ShiftRight<8>(times(hn::And(pairs, low_byte), 0)),
                            hn::AndNot(low_byte, times(hn::ShiftRight<8>(pairs), 1)));
  return hn::Min(hn::BitCast(bytes, level), hn::Set(bytes, LevelRule::kTop));
}

// Adds the terms of the coordinates from `at` on.
template <Term kTerm, class D>
HWY_INLINE hn::Vec<Sums<D>> AddCapped(D bytes, hn::Vec<Sums<D>> sum, const CappedQuery& query, size_t at,
                                      hn::Vec<D> code) {
  const auto center = hn::Load(bytes, query.center() + at);
  const auto clamped = hn::Clamp(code, hn::Load(bytes, query.low() + at), hn::Load(bytes, query.high() + at));
  if constexpr (kTerm == Term::kLevel || kTerm == Term::kHole) {
    const auto hole =
        hn::IfThenElseZero(hn::Eq(code, hn::Set(bytes, CodeMatrix::kHole)), hn::Load(bytes, query.watched() + at));
    if constexpr (kTerm == Term::kHole) {
      return AddTerms<Term::kGap>(bytes, sum, hn::And(hole, hn::Set(bytes, 1)), hn::Zero(bytes));
    }
    const auto level = Levels(bytes, query, at, hn::AndNot(hole, Gap(clamped, center)));
    return AddTerms<Term::kGap>(bytes, sum, LookUp(bytes, query.levels().terms.data(), level), hn::Zero(bytes));
  } else {
    return AddTerms<kTerm>(bytes, sum, clamped, center);
  }
}

using Four = std::array<const uint8_t*, 4>;

// Four rows at a time share the loads of the query. `later` are fetched meanwhile.
template <Term kTerm, class D>
HWY_INLINE void SumFour(D bytes, const CappedQuery& query, size_t stride, const Four& tile, const Four& later,
                        uint32_t* HWY_RESTRICT out) {
  const Sums<D> sums;
  auto a = hn::Zero(sums);
  auto b = a;
  auto c = a;
  auto d = a;
  for (size_t i = 0; i < stride; i += hn::Lanes(bytes)) {
    const auto add = [&](auto sum, const uint8_t* code)
                         HWY_ATTR { return AddCapped<kTerm>(bytes, sum, query, i, hn::Load(bytes, code + i)); };
    if (i % kCacheLine == 0) {
      for (const uint8_t* code : later) __builtin_prefetch(code + i);
    }
    a = add(a, tile[0]);
    b = add(b, tile[1]);
    c = add(c, tile[2]);
    d = add(d, tile[3]);
  }
  StoreTotals(sums, a, b, c, d, out);
}

// The last row stands in for any that are lacking.
template <Term kTerm, class D>
void SumRows(D bytes, const CappedQuery& query, const CodeMatrix& codes, std::span<const uint32_t> rows,
             uint32_t* HWY_RESTRICT out) {
  const size_t stride = codes.stride();
  const size_t ahead = RowsAhead(stride);
  for (const uint32_t row : rows.first(std::min(ahead, rows.size()))) PrefetchBytes(codes.Row(row), stride);
  for (size_t first = 0; first < rows.size(); first += 4) {
    const auto row = [&](size_t i) { return codes.Row(rows[std::min(first + i, rows.size() - 1)]); };
    SumFour<kTerm>(bytes, query, stride, {row(0), row(1), row(2), row(3)},
                   {row(ahead), row(ahead + 1), row(ahead + 2), row(ahead + 3)}, out + first);
  }
}

template <Term kTerm, class D>
void SumRows(D bytes, const CappedQuery& query, const CodeMatrix& codes, RowRun rows, uint32_t* HWY_RESTRICT out) {
  const size_t stride = codes.stride();
  const auto four = [&](const uint8_t* row) { return Four{row, row + stride, row + (2 * stride), row + (3 * stride)}; };
  // Rows in a run come fastest when fetched earlier still.
  const size_t ahead = 3 * RowsAhead(stride) * stride;
  const uint8_t* const last = codes.Row((rows.end - 1) / 4 * 4);
  // The next run usually follows this one.
  const uint8_t* const last_stored = codes.Row((codes.rows() - 1) / 4 * 4);
  for (const uint8_t* row = codes.Row(rows.first); row <= last; row += 4 * stride, out += 4) {
    SumFour<kTerm>(bytes, query, stride, four(row), four(row + std::min<size_t>(ahead, last_stored - row)), out);
  }
}

template <Term kTerm, class D>
uint32_t SumPair(const uint8_t* a, const uint8_t* b, size_t stride, uint8_t cap) {
  const D bytes;
  const auto caps = hn::Set(bytes, cap);
  auto sum = hn::Zero(Sums<D>());
  for (size_t i = 0; i < stride; i += hn::Lanes(bytes)) {
    const auto capped = hn::Min(Gap(hn::LoadU(bytes, a + i), hn::LoadU(bytes, b + i)), caps);
    sum = AddTerms<kTerm>(bytes, sum, capped, hn::Zero(bytes));
  }
  return Total(Sums<D>(), sum);
}

using GroupBytes = hn::CappedTag<uint8_t, QueryGroup::kChunkBytes>;
using GroupLanes = hn::Repartition<uint64_t, GroupBytes>;
using Tile = std::array<hn::Vec<Sums<GroupBytes>>, CodeMatrix::kTileRows>;

// Small squares take an instruction less if the codes are signed, since a saturated difference is then the gap.
constexpr bool IsSigned(Term term) { return term == Term::kSmallSquare; }

HWY_INLINE const uint8_t* MakeSigned(const uint8_t* codes, std::span<uint8_t> room) {
  const GroupBytes bytes;
  for (size_t i = 0; i < room.size(); i += hn::Lanes(bytes))
    hn::Store(hn::Xor(hn::Load(bytes, codes + i), hn::Set(bytes, QueryGroup::kSignBit)), bytes, &room[i]);
  return room.data();
}

// The capped sums of one tile of rows against the queries from `lane` on, each in the low half of
// its query's 64 bits.
template <Term kTerm>
HWY_INLINE Tile SumTile(const QueryGroup& group, size_t lane, const uint8_t* rows, size_t stride) {
  const GroupBytes bytes;
  const hn::RebindToSigned<GroupBytes> signs;
  const Sums<GroupBytes> sums;
  Tile tile;
  tile.fill(hn::Zero(sums));
  for (size_t chunk = 0; chunk < group.chunks(); ++chunk, rows += QueryGroup::kLaneBytes) {
    const auto load = [&](QueryGroup::Part part) HWY_ATTR {
      return hn::Load(bytes, group.Chunk(part, chunk) + (lane * QueryGroup::kLaneBytes));
    };
    const auto center = load(IsSigned(kTerm) ? QueryGroup::kSignedCenter : QueryGroup::kCenter);
    const auto low = load(QueryGroup::kLow);
    const auto high = load(IsSigned(kTerm) ? QueryGroup::kCap : QueryGroup::kHigh);
#pragma GCC unroll 8
    for (size_t row = 0; row < tile.size(); ++row) {
      uint64_t word = 0;
      std::memcpy(&word, rows + (row * stride), sizeof word);
      const auto code = hn::BitCast(bytes, hn::Set(GroupLanes(), word));
      if constexpr (IsSigned(kTerm)) {
        const auto gap = hn::Abs(hn::SaturatedSub(hn::BitCast(signs, code), hn::BitCast(signs, center)));
        tile[row] = AddSmallSquares(bytes, tile[row], hn::Min(hn::BitCast(bytes, gap), high));
      } else {
        tile[row] = AddTerms<kTerm>(bytes, tile[row], hn::Clamp(code, low, high), center);
      }
    }
  }
  if constexpr (kTerm != Term::kGap) {
    for (auto& sum : tile) sum = hn::Add(sum, hn::BitCast(sums, hn::ShiftRight<32>(hn::BitCast(GroupLanes(), sum))));
  }
  return tile;
}

// Appends to each query's survivors those of the tile's `rows` that are below its ceiling.
HWY_INLINE void Report(const Tile& tile, Tile::value_type least, Tile::value_type ceilings, RowRun rows,
                       std::vector<Candidate>* survivors) {
  const Sums<GroupBytes> sums;
  using Halves = std::array<uint32_t, 2 * QueryGroup::kQueries>;
  std::array<Halves, CodeMatrix::kTileRows> found;
#pragma GCC unroll 8
  for (size_t i = 0; i < tile.size(); ++i) hn::StoreU(tile[i], sums, found[i].data());
  Halves limits;
  hn::StoreU(ceilings, sums, limits.data());
  std::array<uint8_t, sizeof(uint64_t)> below = {};
  hn::StoreMaskBits(sums, hn::Lt(least, ceilings), below.data());
  for (uint32_t halves = below[0] | (below[1] << 8); halves != 0; halves &= halves - 1) {
    const int half = std::countr_zero(halves);
    for (size_t i = 0; i < rows.size(); ++i) {
      if (found[i][half] < limits[half])
        survivors[half / 2].push_back({found[i][half], static_cast<uint32_t>(rows.first + i)});
    }
  }
}

template <Term kTerm>
void FilterTiles(const QueryGroup& group, const CodeMatrix& codes, size_t first, size_t end,
                 std::span<std::vector<Candidate>, QueryGroup::kQueries> survivors) {
  const Sums<GroupBytes> sums;
  const size_t lanes = hn::Lanes(GroupLanes());
  const size_t tile_bytes = CodeMatrix::kTileRows * codes.stride();
  const std::span rooms = ThreadScratch<uint8_t, struct SignedTiles>(2 * tile_bytes);
  const auto prepare = [&](size_t row) HWY_ATTR {
    const std::span room = rooms.subspan(row / CodeMatrix::kTileRows % 2 * tile_bytes, tile_bytes);
    return IsSigned(kTerm) && row < end ? MakeSigned(codes.Row(row), room) : codes.Row(row);
  };
  // A tile is prepared a turn early, since reading a store at once would stall.
  const uint8_t* next = prepare(first);
  for (size_t row = first; row < end; row += CodeMatrix::kTileRows) {
    const uint8_t* rows = std::exchange(next, prepare(row + CodeMatrix::kTileRows));
    for (size_t lane = 0; lane < QueryGroup::kQueries; lane += lanes) {
      // The upper half of each ceiling is 0, which nothing is below.
      const auto ceilings = hn::BitCast(sums, hn::LoadU(GroupLanes(), group.ceilings() + lane));
      const Tile tile = SumTile<kTerm>(group, lane, rows, codes.stride());
      auto least = tile[0];
      for (const auto& sum : tile) least = hn::Min(least, sum);
      if (HWY_LIKELY(hn::AllFalse(sums, hn::Lt(least, ceilings)))) continue;
      Report(tile, least, ceilings, {row, std::min(row + tile.size(), end)}, &survivors[lane]);
    }
  }
}

template <class Rows>
void SumAny(const CappedQuery& query, const CodeMatrix& codes, Rows rows, uint32_t* sums) {
  if (query.term() == Term::kLevel) {
    WithWidth(codes.stride(), [&](auto bytes) HWY_ATTR { SumRows<Term::kLevel>(bytes, query, codes, rows, sums); });
    if (query.levels().hole_factors.empty()) return;
    const std::span holes = ThreadScratch<uint32_t, struct Holes>(rows.size() + kSumsSlack);
    WithWidth(codes.stride(),
              [&](auto bytes) HWY_ATTR { SumRows<Term::kHole>(bytes, query, codes, rows, holes.data()); });
    for (size_t i = 0; i < rows.size(); ++i) sums[i] = query.levels().WithHoles(sums[i], holes[i]);
    return;
  }
  WithTermAndWidth(query.term(), codes.stride(),
                   [&](auto term, auto bytes) HWY_ATTR { SumRows<term.value>(bytes, query, codes, rows, sums); });
}

}  // namespace

void SumListed(const CappedQuery& query, const CodeMatrix& codes, std::span<const uint32_t> rows, uint32_t* sums) {
  SumAny(query, codes, rows, sums);
}

void FilterAlone(const CappedQuery& query, const CodeMatrix& codes, RowRun rows, uint32_t ceiling,
                 std::vector<Candidate>& survivors) {
  const hn::ScalableTag<uint32_t> lanes;
  const std::span sums = ThreadScratch<uint32_t, RowRun>(rows.size() + kSumsSlack + hn::Lanes(lanes));
  SumAny(query, codes, rows, sums.data());
  for (size_t first = 0; first < rows.size(); first += hn::Lanes(lanes)) {
    if (hn::AllFalse(lanes, hn::Lt(hn::LoadU(lanes, &sums[first]), hn::Set(lanes, ceiling)))) continue;
    for (size_t i = first; i < std::min(first + hn::Lanes(lanes), rows.size()); ++i) {
      if (sums[i] < ceiling) survivors.push_back({sums[i], static_cast<uint32_t>(rows.first + i)});
    }
  }
}

CappedPairKernel ChooseCappedPairKernel(Term term, size_t stride) {
  return WithTermAndWidth(term, stride, [](auto constant, auto bytes) HWY_ATTR -> CappedPairKernel {
    return SumPair<constant.value, decltype(bytes)>;
  });
}

void FilterRows(const QueryGroup& group, const CodeMatrix& codes, size_t first, size_t end,
                std::span<std::vector<Candidate>, QueryGroup::kQueries> survivors) {
  WithTerm(group.term(), [&](auto term) HWY_ATTR { FilterTiles<term.value>(group, codes, first, end, survivors); });
}

}  // namespace robustnn::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace robustnn {

HWY_EXPORT(FilterAlone);
HWY_EXPORT(SumListed);
HWY_EXPORT(ChooseCappedPairKernel);
HWY_EXPORT(FilterRows);

void CappedSums(const CappedQuery& query, const CodeMatrix& codes, std::span<const uint32_t> rows, uint32_t* sums) {
  HWY_DYNAMIC_DISPATCH(SumListed)(query, codes, rows, sums);
}

void FilterRows(const CappedQuery& query, const CodeMatrix& codes, RowRun rows, uint32_t ceiling,
                std::vector<Candidate>& survivors) {
  HWY_DYNAMIC_DISPATCH(FilterAlone)(query, codes, rows, ceiling, survivors);
}

CappedPairKernel ChooseCappedPairKernel(Term term, size_t stride) {
  return HWY_DYNAMIC_DISPATCH(ChooseCappedPairKernel)(term, stride);
}

void FilterRows(const QueryGroup& group, const CodeMatrix& codes, size_t first, size_t end,
                std::span<std::vector<Candidate>, QueryGroup::kQueries> survivors) {
  HWY_DYNAMIC_DISPATCH(FilterRows)(group, codes, first, end, survivors);
}

}  // namespace robustnn
#endif
