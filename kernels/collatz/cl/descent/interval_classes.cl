// The classes that `converge` and `glide` give the sift: the residues of their sieve, over the blocks of a piece.

typedef DescentParams SiftParams;
typedef Residue SiftClass;
enum { kStrideLimbs = 2 };

INLINE global const DescentParams* descent_in(global const SiftParams* params) { return params; }

INLINE ulong residue_of(SiftClass listed) { return listed.offset; }

// The low limbs of the class's value after the sieve, in `block`. Returns the odd steps that it took.
INLINE uint load_class(uint* x, SiftClass listed, uint block, global const SiftParams* params, JumpTable jumps) {
  load_after_sieve(x, LIMBS, &params->common, listed, block);
  return listed.odd_steps;
}

// What the queue holds for a start.
INLINE ulong offset_of(uint place, uint block, global const SiftClass* classes, global const SiftParams* params) {
  return ((ulong)block << params->common.depth) + classes[place].offset;
}
