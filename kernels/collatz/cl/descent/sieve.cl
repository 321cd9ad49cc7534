// Builds two tables, once for each depth: the sieve, which lists the residues that have not fallen after so many steps,
// and the look-ahead, which tells the values that stay up for some more.

// Walks x for `steps` steps, adding to *odd_steps. Returns whether the height stayed at or above zero.
INLINE bool stays_up(ulong* x, int height, uint steps, uint* odd_steps) {
  for (uint i = 0; i < steps && height >= 0; ++i) {
    const uint odd = single_step(x);
    *odd_steps += odd;
    height += (int)odd * kOddRise - kStepFall;
  }
  return height >= 0;
}

// Of `count` residues modulo 2^depth, lists those that are not known to fall within `depth` steps. Those with c odd
// steps go to cursors[c] onwards, as sift_paths needs.
kernel void list_survivors(uint depth, uint first, uint count, global uint* restrict cursors,
                           global Residue* restrict residues) {
  const uint offset = first + get_global_id(0);
  ulong value = offset;
  uint odd_steps = 0;
  if (get_global_id(0) >= count || !stays_up(&value, 0, depth, &odd_steps)) return;
  const Residue residue = {value, offset, 1, odd_steps};
  residues[atomic_inc(&cursors[odd_steps])] = residue;
}

// As stays_up(), for up to 32 steps, mostly in jumps.
INLINE bool stays_up_ahead(uint value, int height, uint steps, JumpTable jumps, DipTable dips) {
  for (; steps >= kJumpSteps; steps -= kJumpSteps) {
    const Dip dip = dip_of_jump(&value, dips);
    if (height + (int)dip.odd_steps * kOddRise < (int)dip.steps * kStepFall) return false;
    const uint entry = jump_entry(&value, jumps);
    value = (value * (entry & kMultiplierMask) + (entry >> kJumpSteps)) >> kJumpSteps;
    height += (int)(entry & kOddMask) - kJumpFall;
  }
  ulong rest = value;
  uint odd_steps = 0;
  return stays_up(&rest, height, steps, &odd_steps);
}

// Fills a part of the table for paths that left the sieve and a fork with c odd steps. Its bit u says whether such a
// path, at a value of 3^c u, stays up for `steps` more. The values 3^c h + d of one residue in consecutive blocks h are
// then consecutive bits, from u = d / 3^c modulo the table's length.
kernel void fill_lookahead(LookaheadPart part, global const uint* restrict jump_table, global ulong* restrict tables) {
  LOAD_JUMP_TABLE(jumps, jump_table);
  LOAD_DIP_TABLE(dips, jump_table);
  barrier(CLK_LOCAL_MEM_FENCE);
  const uint number = part.begin + get_global_id(0);
  if (number >= part.end) return;
  ulong word = 0;
  for (uint bit = 0; bit < kLookaheadWordBits; ++bit) {
    const uint value = part.multiplier * (kLookaheadWordBits * number + bit);
    word |= (ulong)stays_up_ahead(value, part.height, part.steps, jumps, dips) << bit;
  }
  tables[part.table_first + number] = word;
}
