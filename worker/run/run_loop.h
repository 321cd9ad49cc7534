#pragma once

#include "checkpoint/store.h"
#include "worker/run/host.h"
#include "worker/run/job.h"
#include "worker/run/watchdog.h"

namespace burro {

// Advances the job until it is finished or the host says quit. Either way its work is in a checkpoint.
// If the device fails, so is all that had left the device; but after a WrongAnswerError nothing is saved.
void run_loop(Job& job, Host& host, checkpoint::Store& checkpoints, Watchdog& watchdog);

}  // namespace burro
