// The tables of the descent sieve. They depend on its depth alone, so they are built once.

// Walks x for `steps` steps, adding to *odd_steps. Returns whether the height stayed at or above zero.
INLINE bool stays_up(ulong* x, int height, uint steps, uint* odd_steps) {
  for (uint i = 0; i < steps && height >= 0; ++i) {
    const uint odd = single_step(x);
    *odd_steps += odd;
    height += (int)odd * kOddRise - kStepFall;
  }
  return height >= 0;
}

// Lists the residues modulo 2^depth that are not known to fall within `depth` steps. Those with c odd steps go to
// cursors[c] onwards, so that neighbouring work-items of sift_paths have about as much to do.
kernel void list_survivors(uint depth, global uint* restrict cursors, global Residue* restrict residues) {
  const uint offset = get_global_id(0);
  ulong value = offset;
  uint odd_steps = 0;
  if (offset >> depth != 0 || !stays_up(&value, 0, depth, &odd_steps)) return;
  const Residue residue = {value, offset, 1, odd_steps};
  residues[atomic_inc(&cursors[odd_steps])] = residue;
}

// One table of `words` words for each c from `fewest_odd_steps` up. Its bit u says whether a path that left the sieve
// with c odd steps, at a value of 3^c u, stays up for `steps` more. The values 3^c h + d of one residue in consecutive
// blocks h are then consecutive bits, from u = d / 3^c modulo the table's length.
kernel void fill_lookahead(uint depth, uint fewest_odd_steps, uint steps, uint words, global uint* restrict tables) {
  const uint sieve_odd_steps = fewest_odd_steps + get_global_id(0) / words;
  if (sieve_odd_steps > depth) return;
  uint multiplier = 1;
  for (uint i = 0; i < sieve_odd_steps; ++i) multiplier *= 3;
  const int height = sieve_odd_steps * kOddRise - depth * kStepFall;
  uint word = 0;
  for (uint bit = 0; bit < 32; ++bit) {
    ulong value = multiplier * ((uint)get_global_id(0) % words * 32 + bit);
    uint odd_steps = 0;
    word |= (uint)stays_up(&value, height, steps, &odd_steps) << bit;
  }
  tables[get_global_id(0)] = word;
}
