// transpose_planes for GPUs. A work-group transposes a square in local memory, so it reads and writes along lines.
//
// Defines  SIDE: of the square. ITEMS: in a work-group, a multiple of SIDE.
kernel __attribute__((reqd_work_group_size(ITEMS, 1, 1))) void tiled(Launch launch, Transpose args,
                                                                     global Status* status, ConstBatch APART in,
                                                                     Batch APART out) {
  local float square[SIDE][SIDE + 1];
  const uint number = launch.first + get_group_id(0);
  const uint across = (args.columns.value + SIDE - 1) / SIDE;
  const uint down = (args.padded_rows + SIDE - 1) / SIDE;
  const uint column = number % across * SIDE;
  const uint row = number / across % down * SIDE;
  const uint plane = number / across / down;
  const uint along = get_local_id(0) % SIDE;
#pragma unroll
  for (uint i = 0; i < SIDE; i += ITEMS / SIDE) {
    const uint line = i + get_local_id(0) / SIDE;
    square[line][along] = transposed_value(args, in, plane, row + line, column + along);
  }
  barrier(CLK_LOCAL_MEM_FENCE);
#pragma unroll
  for (uint i = 0; i < SIDE; i += ITEMS / SIDE) {
    const uint line = i + get_local_id(0) / SIDE;
    if (column + line < args.columns.value && row + along < args.padded_rows)
      store_batch(square[along][line], out, plane * args.out_plane + (column + line) * args.out_column + row + along);
  }
}
