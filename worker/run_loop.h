#pragma once

#include "checkpoint/store.h"
#include "worker/host.h"
#include "worker/job.h"

namespace burro {

// Advances the job until it is finished or the host says quit. Either way, and before each pause, all that is done is
// in a checkpoint. If the device proves unfit, the checkpoint goes back to where this call began.
void run_loop(Job& job, Host& host, checkpoint::Store& checkpoints);

}  // namespace burro
