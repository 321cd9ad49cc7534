// A test of memory. Each word's value follows from its number among all buffers, so two addresses that reach one cell
// are caught too. `flip` is 0 or all ones: between them, each bit is tried in both states.

uint pattern(ulong number, uint flip) {
  const ulong mixed = (number + 1) * 0x9E3779B97F4A7C15UL;
  return (uint)(mixed >> 32) ^ (uint)mixed ^ flip;
}

kernel void write_pattern(global uint* words, ulong first, ulong end, ulong number_of_first_word, uint flip) {
  const ulong i = first + get_global_id(0);
  if (i < end) words[i] = pattern(number_of_first_word + i, flip);
}

// tally: the wrong words, their wrong bits together, the first of them from `first`, and 1 to show that the launch ran.
kernel void check_pattern(global const uint* words, ulong first, ulong end, ulong number_of_first_word, uint flip,
                          global uint* tally) {
  const ulong i = first + get_global_id(0);
  if (i >= end) return;
  if (i + 1 == end) tally[3] = 1;
  const uint wrong_bits = words[i] ^ pattern(number_of_first_word + i, flip);
  if (wrong_bits == 0) return;
  atomic_inc(&tally[0]);
  atomic_or(&tally[1], wrong_bits);
  atomic_min(&tally[2], (uint)get_global_id(0));
}
