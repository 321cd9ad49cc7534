#!/bin/sh
# Limits each account's tasks, and then runs BOINC's scheduler. `burro-project install` writes this file.
# While Burro is being replaced, clients can still report.
[ -x @PROGRAM@ ] || exec @PROJECT@/bin/boinc_scheduler
exec @PROGRAM@ schedule --project @PROJECT@
