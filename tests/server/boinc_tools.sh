#!/bin/bash
# Stands in for the tool of BOINC's by whose name it is called, and does to the database what that tool does.
# create_work also does the transitioner's part, and makes each job's copies.
set -euo pipefail

sql() { mariadb --no-defaults boinc; }

case ${0##*/} in
  create_work)
    # It is called as: --appname APP --stdin --wu_template FILE ...
    echo "$*" >>calls
    cp "$5" input_template
    copies=$(sed -n 's:.*<min_quorum>\(.*\)</min_quorum>.*:\1:p' "$5")
    cat >new_jobs
    while read -r _ name _ priority _; do
      echo "INSERT INTO workunit(appid, name, min_quorum, priority) SELECT id, '$name', $copies, $priority FROM app WHERE name = '$2';"
      echo "SET @job = LAST_INSERT_ID();"
      for ((copy = 0; copy < copies; ++copy)); do echo "INSERT INTO result(workunitid) VALUES(@job);"; done
    done <new_jobs | sql
    cat new_jobs >>./jobs
    ;;
  cancel_jobs)
    echo "$*" >>cancels
    sql <<<"UPDATE result SET server_state = 5, outcome = 5 WHERE server_state <= 2 AND workunitid BETWEEN $1 AND $2;
            UPDATE workunit SET error_mask = error_mask | 16 WHERE id BETWEEN $1 AND $2;"
    ;;
  stage_file_native)
    for file in "$1"/*; do : >"download/${file##*/}.md5"; done
    mv "$1"/* download
    ;;
  dir_hier_path) echo "$PWD/download/$1" ;;
esac
