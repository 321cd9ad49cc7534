// A launch carries the values to a GPU sooner than a copy would.
kernel void begin_pass(PassInfo pass, global Status* status) { status->pass = pass; }

// For a recording of several passes.
kernel void note_passes(PassInfos passes, global PassInfos* noted) {
#pragma unroll
  for (uint i = 0; i < kPassesOfARun; ++i) noted->of_pass[i] = passes.of_pass[i];
}

kernel void begin_noted_pass(uint number, global const PassInfos* noted, global Status* status) {
  status->pass = noted->of_pass[number];
}
