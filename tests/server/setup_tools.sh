#!/bin/bash
# Stands in for the tool of BOINC's by whose name it is called, among those that set a project up.
set -euo pipefail

sql() { mariadb --no-defaults boinc; }

case ${0##*/} in
  stop)
    echo stop >>steps
    : >stop_daemons
    ;;
  start)
    echo start >>steps
    rm stop_daemons
    ;;
  xadd)
    echo xadd >>steps
    for table in app platform; do
      tr -d ' \n' <project.xml | grep -o "<$table><name>[^<]*" | sed 's/.*>//' | while read -r name; do
        echo "INSERT INTO $table(name) SELECT '$name' FROM DUAL WHERE '$name' NOT IN (SELECT name FROM $table);"
      done
    done | sql
    ;;
  update_versions)
    # Like the real one, it ends with status 0 when it cannot sign.
    echo update_versions >>steps
    for folder in apps/*/*/*; do
      IFS=/ read -r _ app version name <<<"$folder"
      if [ ! -e keys/code_sign_private ] && ! compgen -G "$folder/*.sig" >/dev/null; then continue; fi
      row="a.id, p.id, '${name#*__}', ${version/./}"
      echo "INSERT INTO app_version(appid, platformid, plan_class, version_num) SELECT $row FROM app a, platform p
            WHERE a.name = '$app' AND p.name = '${name%__*}'
              AND ($row) NOT IN (SELECT appid, platformid, plan_class, version_num FROM app_version);"
    done | sql
    ;;
  crypt_prog) echo "$2 by ${3##*/}" | tr '<>' '[]' ;;
esac
