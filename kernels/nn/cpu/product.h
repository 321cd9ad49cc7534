// One direction of the matrix product, for the CPU engine. It is included once for each DIRECTION, width and
// multiply_add().
//
// Method     As in Goto and van de Geijn (2008): a slab of B is packed into panels that stay in the cache, and a tile
//            of C stays in registers while it takes in a whole panel.
// Invariant  Each entry is still one chain of fma in the order of k. Between slabs it rests in `totals`, unrounded.
#include "kernels/nn/cl/product/product_operands.cl"

constexpr ConstantRow kOnes{ONE};

// A range of k in a slab, through which each row of A has a fixed stride.
struct Stretch {
  uint begin;  // from the slab's
  uint length;
};

struct Slab {
  static constexpr uint kMostStretches = 32;

  uint begin;
  uint end;
  uint count;
  Stretch stretches[kMostStretches];
  uint needed[kTiles];  // for each tile across, a bit for each stretch in which B is not all padding
};

// Where a tile's rows of A begin in each stretch.
using RowStarts = const float * [Slab::kMostStretches][kTileRows];

static inline Slab slab_from(const Product& args, uint begin, uint part_end) {
  // Forward, A has one stride throughout. Segments of a few channels are not worth skipping.
  const bool is_one_stretch = FORWARD && args.channels < 16;
  const uint limit = min(begin + kSlabDepth, part_end);
  Slab slab{.begin = begin, .end = begin};
  while (slab.end < limit && slab.count < Slab::kMostStretches) {
    const uint end = is_one_stretch ? limit : min(segment_end(args, slab.end), limit);
    slab.stretches[slab.count++] = {slab.end - begin, end - slab.end};
    slab.end = end;
  }
  return slab;
}

// Both operands of a weight gradient lie along k, but vectors must lie across it to keep the order of each sum.
static inline void pack_transposed(const Product& args, const float* b, uint column, uint tiles, Slab& slab,
                                   Scratch& scratch) {
  for (uint vector = 0; vector < tiles * kTileVectors; ++vector, column += LANES) {
    slab.needed[vector / kTileVectors] = ~0U;
    for (uint k = slab.begin; k < slab.end; k += LANES) {
      Real square[LANES];
      UNROLLED
      for (uint i = 0; i < LANES; ++i)
        square[i] = column + i < args.filters ? load(b, (column + i) * args.depth + k) : splat(0);
      transpose(square);
      UNROLLED
      for (uint i = 0; i < LANES; ++i)
        scratch.b[vector / kTileVectors][k - slab.begin + i][vector % kTileVectors] = square[i];
    }
  }
}

static inline void pack_patches(const Product& args, const float* b, uint column, uint tiles, Slab& slab,
                                Scratch& scratch) {
  for (uint begin = slab.begin, end = 0, stretch = 0; begin < slab.end; begin = end) {
    end = min(segment_end(args, begin), slab.end);
    if (begin - slab.begin == slab.stretches[stretch].begin + slab.stretches[stretch].length) ++stretch;
    int at = NOWHERE;
    for (uint vector = 0; vector < tiles * kTileVectors; ++vector, at += LANES) {
      const uint place = column + vector * LANES;
      if (vector == 0 || rest_of(place, args.samples) == 0)
        at = place < args.columns ? b_index(args, begin, place) : NOWHERE;
      if (at >= 0) slab.needed[vector / kTileVectors] |= 1U << stretch;
      Real* to = &scratch.b[vector / kTileVectors][begin - slab.begin][vector % kTileVectors];
      for (uint k = 0; k < end - begin; ++k)
        to[k * kTileVectors] = at >= 0 ? load(b, at + k * b_stride(args)) : splat(0);
    }
  }
}

static inline void pack_weights(const Product& args, const float* a, uint row, uint rows, const Slab& slab,
                                Scratch& scratch) {
  for (uint k = slab.begin; k < slab.end; ++k) {
    const float* from = a + a_index(args, row, k);
    for (uint i = 0; i < rows; i += kTileRows) {
      __builtin_memcpy(scratch.a[i / kTileRows][k - slab.begin], from + i, sizeof scratch.a[0][0]);
    }
  }
}

// Gives a bit for each stretch in which A is not all padding. Rows beyond the last are computed, and never stored.
static inline uint locate_rows(const Product& args, const float* a, uint row, const float* packed, const Slab& slab,
                               RowStarts& starts) {
  Offsets taps[kTileRows];
  for (uint i = 0; WEIGHT_GRADIENT && i < kTileRows; ++i) taps[i] = offsets_of_tap(args, row + i);
  uint needed = 0;
  for (uint s = 0; s < slab.count; ++s) {
    const uint k = slab.begin + slab.stretches[s].begin;
    for (uint i = 0; i < (A_ALONG_K ? kTileRows : 1); ++i) {
      const int index =
          WEIGHT_GRADIENT ? index_seen(args, taps[i], offsets_of_place(args, k)) : a_index(args, row + i, k);
      const int at = row + i < args.rows ? index : NOWHERE;
      const bool is_bias = WEIGHT_GRADIENT && row + i == args.rows;
      starts[s][i] = !A_ALONG_K ? packed + slab.stretches[s].begin * kPackedRows
                     : at >= 0  ? a + at
                     : is_bias  ? kOnes.values
                                : kZeros.values;
      if (at >= 0 || is_bias) needed |= 1U << s;
    }
  }
  return needed;
}

template <uint Rows>
[[gnu::noinline]] static void add_panel(const Slab& slab, uint needed, const RowStarts& starts, const Real* panel,
                                        bool is_first, Real* totals) {
  Real sums[Rows * kTileVectors];
  const auto total = [&](uint i) -> Real& { return totals[i / kTileVectors * kBlockVectors + i % kTileVectors]; };
  UNROLLED
  for (uint i = 0; i < Rows * kTileVectors; ++i) sums[i] = is_first ? splat(0) : total(i);
  for (; needed != 0; needed &= needed - 1) {
    const int s = __builtin_ctz(needed);
    const Real* across = panel + slab.stretches[s].begin * kTileVectors;
    const std::size_t length = slab.stretches[s].length;
#pragma GCC unroll 2
    for (std::size_t k = 0; k < length; ++k, across += kTileVectors) {
      UNROLLED
      for (uint i = 0; i < Rows; ++i) {
        const float entry = A_ALONG_K ? starts[s][i][k] : starts[s][0][k * kPackedRows + i];
        const Real factor = from_bits(splat_word(__builtin_bit_cast(uint, entry)));
        UNROLLED
        for (uint j = 0; j < kTileVectors; ++j)
          sums[i * kTileVectors + j] = multiply_add(factor, across[j], sums[i * kTileVectors + j]);
      }
    }
  }
  UNROLLED
  for (uint i = 0; i < Rows * kTileVectors; ++i) total(i) = sums[i];
}

#ifdef PACKS_ROWS
#include "kernels/nn/cpu/packed_rows.h"
#else
static inline void add_slab(const Product& args, const float* a, uint first_row, uint rows, uint tiles,
                            const Slab& slab, bool is_first, Scratch& scratch) {
  if (!A_ALONG_K) pack_weights(args, a, first_row, rows, slab, scratch);
  for (uint row = 0; row < rows; row += kTileRows) {
    RowStarts starts;
    const uint needed = locate_rows(args, a, first_row + row, scratch.a[row / kTileRows][0], slab, starts);
    const auto add = rows - row <= 4 ? add_panel<4> : add_panel<kTileRows>;
    for (uint tile = 0; tile < tiles; ++tile)
      add(slab, needed & slab.needed[tile], starts, scratch.b[tile][0], is_first,
          &scratch.totals[row][tile * kTileVectors]);
  }
}

static inline Real total_at(const Scratch& scratch, uint row, uint vector) { return scratch.totals[row][vector]; }
#endif

// Inlining all keeps GCC from copying the arguments for each index.
[[gnu::flatten]] static void multiply_block(uint number, const ProductCall& call, void* memory) {
  const Product args = call.args;
  Scratch& scratch = *static_cast<Scratch*>(memory);
  const Tile block = tile_at(number, args, args.rows + args.bias_rows, call.block_rows, kBlockColumns);
  const uint rows = min(call.block_rows, args.rows + args.bias_rows - block.row);
  const uint vectors = min(kBlockColumns, args.columns - block.column) / LANES;
  const uint tiles = (vectors + kTileVectors - 1) / kTileVectors;
  const float* a = call.a + args.a_offset;
  for (uint begin = block.begin; begin < block.end;) {
    Slab slab = slab_from(args, begin, block.end);
    (WEIGHT_GRADIENT ? pack_transposed : pack_patches)(args, call.b + args.b_offset, block.column, tiles, slab,
                                                       scratch);
    add_slab(args, a, block.row, rows, tiles, slab, begin == block.begin, scratch);
    begin = slab.end;
  }

  Word largest = splat_word(0);
  for (uint row = 0; row < rows; ++row) {
    for (uint vector = 0; vector < vectors; ++vector) {
      store_entries(total_at(scratch, row, vector), args, block, block.row + row, block.column + vector * LANES, true,
                    call.extra, call.maxima, call.c, &largest);
    }
  }
  flag_if_not_finite(largest, call.status);
}
