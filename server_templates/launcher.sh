#!/bin/sh
# The main program of a downloaded version. A published file needs a new name whenever it changes, and the loader needs
# the usual ones. So the client copies Burro and its libraries into the slot under those, and this starts that copy.
#
# The client copies a file of over 10 MB in the background, and a task that it starts meanwhile inherits the file, open
# for writing. Such a file cannot be run ("Text file busy"), so a new copy takes its place.
cp burro burro.new && mv -f burro.new burro
exec ./burro boinc "$@"
