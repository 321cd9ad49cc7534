// The data that host and kernels share. This file is compiled both as C++ and as OpenCL C.
//
// Throughout, T(n) is n / 2 for even n and (3n + 1) / 2 for odd n, and a "step" of a kernel is one application of T.
// After k steps, n = 2^k h + r has become 3^c h + T^k(r), where c counts the odd steps, which r alone decides.
//
// A "sieve" of some depth takes that many steps once for each residue r. A "block" is the 2^depth starts of one h, and
// a "class" the starts of one r. A "piece" is the work of one launch. docs/collatz.md has the whole method.
#ifndef BURRO_KERNELS_COLLATZ_CL_LAYOUT_H
#define BURRO_KERNELS_COLLATZ_CL_LAYOUT_H

// NOLINTBEGIN(modernize-avoid-c-arrays, modernize-use-using)
#ifdef __OPENCL_VERSION__
typedef ushort u16;
typedef uint u32;
typedef ulong u64;
typedef long i64;
#else
#include <cstdint>
namespace burro::collatz {
using u16 = std::uint16_t;
using u32 = std::uint32_t;
using u64 = std::uint64_t;
using i64 = std::int64_t;
#endif

enum {
  // A jump takes 12 steps at once. Its table entry e, chosen by the low 12 bits of x, holds 3^c in bits 0 to 19 and c
  // in bits 20 to 23. Its top 8 bits are such that T^12(x) = (3^c x + (e >> 12)) >> 12.
  kJumpSteps = 12,
  kJumpCount = 1 << kJumpSteps,
  kOddShift = 20,
  kMultiplierMask = (1 << kOddShift) - 1,
  kOddMask = 15 << kOddShift,
  // A table of bytes follows, of each jump's deepest dip: the first k of its steps, c of them odd, for which 3^c / 2^k
  // is least. An entry holds k * kDipRadix + c.
  kDipRadix = 16,

  kMaxDepth = 30,      // of a sieve, in bits
  kOffsetBits = 48,    // of a start within its piece
  kMaxSiftLimbs = 12,  // 32-bit limbs of a value that is walked modulo a power of two
  kMaxLimbs = 28,      // of a value that is walked exactly
  kWalksPerItem = 16,  // whole paths in one work-item; with kMaxJumps, keeps its loops under Mesa's limit
  kMaxJumps = 1024,    // a longer path is left to the host
  kHitCapacity = 2048,
  kUnfinished = 0x7fffffff,  // the score of a start that the host must walk

  // Delay
  kSmallValues = 1 << 18,  // their delays are in a table
  kUnknownDelay = 0xffff,
  kNoEntry = 0,           // of the windows' table; it holds kUnknownDelay
  kStages = 5,            // the sift has the first two
  kWindowsPerStage = 32,  // the last is always empty, and stands for every c that has no window
  kWindowCount = kStages * kWindowsPerStage,

  // Converge, glide and verify. While a path has not fallen below its start n >= kSmallestSiftedStart, an odd step
  // multiplies
  // it by at most B / 2, where B = 3 + 1 / kSmallestSiftedStart. Its "height" after k steps, c of them odd, is
  // c * kOddRise - k * kStepFall, and its value is at most n * B^(height / kOddRise).
  // So a negative height proves that it has fallen, and the greatest height bounds its peak.
  kSmallestSiftedStart = 1 << 12,
  kOddRise = 1 << kOddShift,
  kStepFall = 661528,  // kOddRise / log2(B), rounded down
  kJumpFall = kJumpSteps * kStepFall,
  // Inside a jump a path stands at most this far above the higher end: it is within 7 steps up or 4 steps down of one.
  kHiddenRise = 7 * (kOddRise - kStepFall),

  kLookaheadWordBits = 64,
  kMostStepsAhead = 32,
  kLongestSpan = 256,  // bits of the look-ahead that a work-item reads at once
  kMaxSplit = 5,       // steps by which a class is split into branches

  // Verify
  kMaxClassDepth = 64,
  kMaxBranchDepth = kMaxClassDepth + kMaxSplit,
  kPowerLimbs = 4,      // hold 3^kMaxBranchDepth
  kPartBlockBits = 17,  // hold a start's block
  kMaxSegmentsOfPiece = 256,

  kLongGlide = 512,  // what a glide has beyond this is its excess
};

// Whether 3^c < 2^k, for k up to kMaxJumps * kJumpSteps. The factor is log2(3) * 2^31.
#define HAS_SHRUNK(k, c) ((u64)(c)*3403681052U < (u64)(k) << 31)

#define INVERSE_OF_3 0xaaaaaaaaaaaaaaabUL  // modulo 2^64

// Stands for the starts origin + offset + h * 2^depth, for every block h.
typedef struct {
  u64 value;  // T^depth(offset)
  u32 offset;
  u16 weight;  // delay: how many starts of a block reach the same value with as many odd steps; this is the smallest
  u16 odd_steps;
} Residue;

// What every kernel knows of the piece being searched. Starts are given as offsets from `origin`, which is the first
// start rounded down to a multiple of 2^depth.
typedef struct {
  u64 begin;
  u64 end;
  u64 powers_of_three[kMaxDepth + 1];
  u32 scaled_origin[kMaxDepth + 1][kMaxSiftLimbs];  // low limbs of 3^c * origin / 2^depth
  u32 origin[kMaxLimbs];
  u32 depth;
  u32 residue_count;
  u32 queue_capacity;
  u32 max_jumps;
  int bar;  // every start that may score above this is reported
  u32 padding;
} PieceParams;

// A window holds the values that the piece's starts can have after a stage's steps, if c of them were odd. In each
// stage, c falls by one from each window to the next. They lie end to end in one table of delays, from its entry 1.
typedef struct {
  u32 ends[kWindowCount];              // the entry after each window; 0 for an empty one
  u32 origins[2][kWindowCount];        // the value at entry i is origin + i: its low and high word, modulo 2^64
  u32 firsts[kWindowCount];            // the entry at which each begins
  u32 bases[kWindowCount][kMaxLimbs];  // the value there
  u32 steps[kStages];                  // from the start
  u32 most_odd_steps[kStages];         // c of each stage's first window
  u32 stage_firsts[kStages + 1];       // the entry at which each stage begins, and the end of the last
} Windows;

typedef struct {
  Windows windows;
  PieceParams common;
  // Whole blocks are searched by residue. The starts before and after them are searched one by one.
  u32 first_block;
  u32 block_count;
  u32 head_count;
  u32 tail_count;
  // A whole path sets out from its start times 2^run_up, so that whole jumps end at every stage.
  u32 run_up_origin[kMaxLimbs];
  u32 run_up;
  u32 padding;
  u32 longest_delay;   // the host judges any start that takes longer
  u32 position_shift;  // offset >> position_shift fits 16 bits
} DelayParams;

// One way to take the `split` steps after the sieve: a value x with these low bits becomes
// (multiplier * x + addend) / 2^split.
typedef struct {
  u32 low_bits;
  u32 multiplier;
  u32 addend;
  u32 odd_steps;
  int rise;  // in height, by the end
  int dip;   // and at the lowest
} Fork;

// Where the look-ahead has its bits for one count of odd steps.
typedef struct {
  u32 first_word;  // among those of all tables
  u32 bit_mask;    // its length is a power of two
} LookaheadTable;

// What sift_paths knows of a piece. The classes are sorted by their odd steps, with a gap after each count up to the
// next work-group, and common.residue_count includes the gaps. All arrays but the first and last go by odd steps.
typedef struct {
  PieceParams common;
  u64 counting_pattern;  // bit i: whether a start that equals i * 2^(depth + split) modulo 9 counts
  u64 end_residue;       // the starts end at this residue of end_block
  u32 end_block;
  u32 most_blocks;       // in which one class has a start
  u32 blocks_per_item;   // the longest stretch of a class that one work-item takes
  u32 split;             // steps by which each class is split into branches
  u32 origin_phase;      // origin / 2^depth modulo 9
  u32 phase_per_offset;  // 2^-depth modulo 9
  u32 phase_per_block;   // 2^-split modulo 9
  u32 padding;
  int ceilings[2];                       // by stage of the sift: it settles no path that it has seen above this height
  u32 class_firsts[kMaxClassDepth + 1];  // places in the list of classes
  u32 class_ends[kMaxClassDepth + 1];
  u32 powers_of_three[kMaxBranchDepth + 1][kPowerLimbs];
  u32 inverse_powers[kMaxBranchDepth + 1];  // 3^-c modulo 2^32
  LookaheadTable tables[kMaxBranchDepth + 1];
  Fork forks[1 << kMaxSplit];
} DescentParams;

// A class of `verify`.
typedef struct {
  u64 residue;
  u32 index;  // within its piece
  u32 odd_steps;
} PartClass;

// The starts are those of the whole range, and descent.common.bar is a glide.
typedef struct {
  DescentParams descent;
  u64 first_rank;
  u32 class_count;
  int height_bar;                                        // every start that may rise above this is reported
  u32 block_size[kPowerLimbs];                           // 2^depth
  u32 segment_firsts[kMaxSegmentsOfPiece];               // the index at which each begins; ~0 after the last
  u32 scaled_origin[kMaxClassDepth + 1][kMaxSiftLimbs];  // low limbs of 3^c * origin / 2^depth
} PartParams;

// Some words of one look-ahead table, to be filled in one launch.
typedef struct {
  u32 table_first;  // its first word among those of all tables
  u32 begin;        // within it
  u32 end;
  u32 multiplier;  // 3^c modulo 2^32
  int height;      // after the sieve
  u32 steps;
} LookaheadPart;

// A start that a kernel reports to the host.
typedef struct {
  u64 offset;
  int score;  // a delay, a greatest height, a glide, or kUnfinished
  u32 weight;
} Hit;

// The counts go on past their capacities, which tells the host to try a shorter piece.
typedef struct {
  u32 queued;  // starts that the sift has deferred
  u32 hit_count;
  u32 total[2];                            // of the delays or the excesses: low and high word
  u32 best_key;                            // delay: the best so far, as publish() ranks it
  u32 classes_sifted;                      // once for each stretch
  u32 classes_listed[kMaxClassDepth + 1];  // verify: by odd steps
  u32 padding;
  u32 segment_totals[kMaxSegmentsOfPiece][2];  // verify
} Counters;

// All that the host reads back after a piece.
typedef struct {
  Counters counters;
  Hit hits[kHitCapacity];
} Outbox;

#ifndef __OPENCL_VERSION__
}  // namespace burro::collatz
#endif
// NOLINTEND(modernize-avoid-c-arrays, modernize-use-using)

#endif
