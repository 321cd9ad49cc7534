#!/bin/sh
# Runs the Windows build of burro under Wine. In a task's slot it goes through a launcher, which dies with the client.
export WINEPREFIX="@PROJECT_BINARY_DIR@/portable/wine" WINEDEBUG=-all LC_ALL=C.UTF-8
programs="@PROJECT_BINARY_DIR@/portable/windows/bin"
if [ -f init_data.xml ]; then exec setpriv --pdeathsig INT wine "$programs/burro-launcher.exe" "$@"; fi
exec wine "$programs/burro.exe" "$@"
