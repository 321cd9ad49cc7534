#pragma once

#include "checkpoint/store.h"
#include "worker/run/host.h"
#include "worker/run/job.h"
#include "worker/run/watchdog.h"

namespace burro {

// Advances the job until it is finished or the host says quit. Either way its work is in a checkpoint.
// If the device fails, the work that had reached the host is saved too, except after a WrongAnswerError.
void run_loop(Job& job, Host& host, checkpoint::Store& checkpoints, Watchdog& watchdog);

}  // namespace burro
