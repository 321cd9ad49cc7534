#pragma once

#include "checkpoint/store.h"
#include "worker/host.h"
#include "worker/job.h"
#include "worker/watchdog.h"

namespace burro {

// Advances the job until it is finished or the host says quit. Either way, before each pause, and when the device
// fails, all that is done is in a checkpoint. After a WrongAnswerError nothing more is saved.
void run_loop(Job& job, Host& host, checkpoint::Store& checkpoints, Watchdog& watchdog);

}  // namespace burro
