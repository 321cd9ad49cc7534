// The classes that `verify` gives the sift: those that list_classes found for a piece, over the whole range.

typedef PartParams SiftParams;
typedef PartClass SiftClass;
enum { kStrideLimbs = kPowerLimbs };

INLINE global const DescentParams* descent_in(global const SiftParams* params) { return &params->descent; }

INLINE ulong residue_of(SiftClass listed) { return listed.residue; }

// Sets x to the low limbs of the class's value after the sieve, in `block`. Returns the odd steps that it took.
// The residue sets out times 2^run_up, so that whole jumps end at the depth. Its value fits kPowerLimbs limbs.
INLINE uint load_class(uint* x, SiftClass listed, uint block, global const SiftParams* params, JumpTable jumps) {
  const uint depth = params->descent.common.depth;
  const uint run_up = (kJumpSteps - depth % kJumpSteps) % kJumpSteps;
  FOR_EACH_LIMB(i, LIMBS) x[i] = i < 2 ? (uint)(listed.residue >> i % 2 * 32) : 0;
  multiply_add(x, kPowerLimbs, 1u << run_up, 0);
  uint odd_steps = 0;
  for (uint steps = 0; steps < depth; steps += kJumpSteps) {
    const uint entry = jump_entry(x, jumps);
    jump(x, kPowerLimbs, entry, true);
    odd_steps += odd_steps_of(entry);
  }
  add_table_product(x, LIMBS, params->scaled_origin[odd_steps], LIMBS, 1);
  add_table_product(x, LIMBS, params->descent.powers_of_three[odd_steps], kPowerLimbs, block);
  return odd_steps;
}

// What the queue holds for a start.
INLINE ulong offset_of(uint place, uint block, global const SiftClass* classes, global const SiftParams* params) {
  return (ulong)place << kPartBlockBits | block;
}
