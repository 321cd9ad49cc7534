// channel_sums and reduce_parts for GPUs. A work-group does one channel, and adds its parts in local memory.
//
// Defines  ITEMS. MOST_LANES: of a channel. FINISHER, if there is one: the kernel of channel_totals.cl that takes the
//          sums. ARGS is the type of its arguments, and INPUTS and OUTPUTS count its other buffers. LANES is 4.
typedef struct {
  ChannelSums sums;
  SplitKReduce reduce;
#ifdef FINISHER
  ARGS finisher;
#endif
} Summing;

kernel __attribute__((reqd_work_group_size(ITEMS, 1, 1))) void tiled(
    Launch launch, Summing args, global Status* status, ConstBatch in, ConstBatch gradient, global const float* stats,
    global const float* unused EACH(INPUTS, INPUT_PARAMETER), global float* parts,
    global float* totals EACH(OUTPUTS, OUTPUT_PARAMETER)) {
  enum { kQuads = kChannelLanes / 4 };
  local float4 of_parts[MOST_LANES / kChannelLanes][2 * kQuads];
  const uint item = get_local_id(0);
  const uint channel = launch.first + get_group_id(0);
#pragma unroll 1
  for (uint quad = item; 4 * quad < args.sums.lanes.value; quad += ITEMS) {
    const LaneSums own = sum_lane(channel, 4 * quad, args.sums, status, in, gradient, stats, parts);
    of_parts[quad / kQuads][quad % kQuads] = own.plain;
    of_parts[quad / kQuads][kQuads + quad % kQuads] = own.weighted;
  }
  barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
  local float* sums = (local float*)of_parts;
  if (item < 2 * kChannelLanes) {
    float sum = 0;
    UNROLLED_FOR_LOADS
    for (uint part = 0; part < args.reduce.parts; ++part) sum += sums[2 * kChannelLanes * part + item];
    totals[2 * kChannelLanes * channel + item] = sums[item] = sum;
  }
#ifdef FINISHER
  barrier(CLK_LOCAL_MEM_FENCE);
  const Launch own = {channel, channel + 1};
  if (item == 0) FINISHER(own, args.finisher, status, sums EACH(INPUTS, INPUT) EACH(OUTPUTS, OUTPUT));
#endif
}
