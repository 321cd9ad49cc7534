#!/bin/sh
# BOINC's validator calls this. `burro-project install` writes this file.
# To BOINC, status 3 means "undecided", and any other but 0 condemns the volunteer's work. A program that is missing,
# broken or killed may end with any status, so only the verdict that it prints counts.
trap 'exit 3' HUP INT TERM
for pause in 1 2 4 0; do
  case $(@PROGRAM@ @COMMAND@ --project @PROJECT@ "$@") in
    valid) exit 0 ;;
    invalid) exit 1 ;;
    undecided) exit 3 ;;
  esac
  sleep "$pause"
done
exit 3
