#!/bin/sh
# BOINC's daemons pass no subcommand. `burro-project install` writes this file.
exec @PROGRAM@ @COMMAND@ --project @PROJECT@ "$@"
