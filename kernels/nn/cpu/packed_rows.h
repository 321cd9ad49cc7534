// How product.h adds a slab of bytes with AVX-512's dot products, or with AMX's. Both copy the rows of A first.
//
// Defines  USES_AMX: 0 or 1.

// A stretch may write past its end, where the next one then does. Zeros follow the last.
static inline void pack_rows(const Product& args, const float* a, uint row, const Slab& slab, uint flipped_bits,
                             PackedRow* to) {
  RowStarts starts;
  locate_rows(args, a, row, nullptr, slab, starts);
  for (uint i = 0; i < kTileRows; ++i) {
    for (uint s = 0; s < slab.count; ++s) {
      for (uint k = 0; k < slab.stretches[s].length; k += LANES)
        store(from_bits(bits_of(load(starts[s][i], k)) ^ flipped_bits), to[i], slab.stretches[s].begin + k);
    }
    store(splat(0), to[i], slab.end - slab.begin);
  }
}

#if USES_AMX
// A tile register holds 16 vectors. Registers 0 to 3 are the sums of 32 rows by two vectors, 4 and 5 A, and 6 and 7 B.
static inline void add_slab(const Product& args, const float* a, uint first_row, uint rows, uint tiles,
                            const Slab& slab, bool is_first, Scratch& scratch) {
  __asm__ volatile("ldtilecfg %0" ::"m"(kWholeTiles));
  for (uint row = 0; row < rows; row += 2 * LANES) {
    for (uint i = 0; i < 2 * LANES; i += kTileRows) pack_rows(args, a, first_row + row + i, slab, 0, scratch.rows + i);
    for (uint tile = 0; tile < tiles; ++tile) {
#define EACH_SUM(action)                                                       \
  action(0, &scratch.totals[row][2 * tile], sizeof scratch.totals[0]);         \
  action(1, &scratch.totals[row][2 * tile + 1], sizeof scratch.totals[0]);     \
  action(2, &scratch.totals[row + LANES][2 * tile], sizeof scratch.totals[0]); \
  action(3, &scratch.totals[row + LANES][2 * tile + 1], sizeof scratch.totals[0])
#define CLEAR_TILE(number, place, stride) __asm__ volatile("tilezero %%tmm" #number ::)
#define LOAD_TILE(number, place, stride) \
  __asm__ volatile("tileloadd (%0,%1,1), %%tmm" #number ::"r"(place), "r"(stride) : "memory")
#define STORE_TILE(number, place, stride) \
  __asm__ volatile("tilestored %%tmm" #number ", (%0,%1,1)" ::"r"(place), "r"(stride) : "memory")
      if (is_first) {
        EACH_SUM(CLEAR_TILE);
      } else {
        EACH_SUM(LOAD_TILE);
      }
      for (uint k = 0; k < slab.end - slab.begin; k += LANES) {
        LOAD_TILE(4, &scratch.rows[0][k], sizeof(PackedRow));
        LOAD_TILE(6, &scratch.b[tile][k][0], sizeof scratch.b[0][0]);
        LOAD_TILE(7, &scratch.b[tile][k][1], sizeof scratch.b[0][0]);
        LOAD_TILE(5, &scratch.rows[LANES][k], sizeof(PackedRow));
        __asm__ volatile(
            "tdpbssd %%tmm6, %%tmm4, %%tmm0; tdpbssd %%tmm7, %%tmm4, %%tmm1;"
            "tdpbssd %%tmm6, %%tmm5, %%tmm2; tdpbssd %%tmm7, %%tmm5, %%tmm3" ::);
      }
      EACH_SUM(STORE_TILE);
    }
  }
  __asm__ volatile("tilerelease");
}

static inline Real total_at(const Scratch& scratch, uint row, uint vector) { return scratch.totals[row][vector]; }

#else
// VNNI multiplies unsigned bytes by signed ones, so A is raised by 128. What that adds to a sum depends on B alone.
static inline void add_slab(const Product& args, const float* a, uint first_row, uint rows, uint tiles,
                            const Slab& slab, bool is_first, Scratch& scratch) {
  const uint length = slab.end - slab.begin;
  for (uint vector = 0; vector < tiles * kTileVectors; ++vector) {
    Word sums[4] = {is_first ? splat_word(0) : scratch.excess[vector]};  // a length is a multiple of 4
    for (uint k = 0; k < length; k += 4) {
      UNROLLED
      for (uint i = 0; i < 4; ++i)
        sums[i] = add_unsigned_dots(splat_word(kRaisedBytes),
                                    bits_of(scratch.b[vector / kTileVectors][k + i][vector % kTileVectors]), sums[i]);
    }
    scratch.excess[vector] = sums[0] + sums[1] + sums[2] + sums[3];
  }
  // Only B's padding can be skipped now, and that of a weight gradient has none.
  const Slab whole = WEIGHT_GRADIENT ? Slab{.count = 1, .stretches = {{0, length}}} : slab;
  RowStarts starts;
  for (uint i = 0; i < whole.count * kTileRows; ++i)
    starts[i / kTileRows][i % kTileRows] = scratch.rows[i % kTileRows] + whole.stretches[i / kTileRows].begin;
  for (uint row = 0; row < rows; row += kTileRows) {
    pack_rows(args, a, first_row + row, slab, kRaisedBytes, scratch.rows);
    for (uint tile = 0; tile < tiles; ++tile) {
      add_panel<kTileRows>(whole, WEIGHT_GRADIENT ? 1 : slab.needed[tile], starts, scratch.b[tile][0], is_first,
                           &scratch.totals[row][tile * kTileVectors]);
    }
  }
}

static inline Real total_at(const Scratch& scratch, uint row, uint vector) {
  return from_bits(bits_of(scratch.totals[row][vector]) - scratch.excess[vector]);
}
#endif
