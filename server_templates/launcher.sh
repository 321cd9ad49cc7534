#!/bin/sh
# The main program of a downloaded version. A published file needs a new name whenever it changes, and the loader needs
# the usual ones. So the client copies Burro and its libraries into the slot under those, and this starts that copy.
exec ./burro boinc "$@"
