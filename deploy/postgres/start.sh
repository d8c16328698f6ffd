#!/bin/bash
# Starts PostgreSQL with a role that is no superuser, and with text that sorts as it does in SQLite.
set -euo pipefail

if [ ! -e "$PGDATA" ]; then
    # Made under another name, so that a first start that is cut short leaves nothing half done.
    rm -rf "$PGDATA.new"
    initdb --pgdata "$PGDATA.new" --encoding UTF8 --locale C.UTF-8 --locale-provider builtin --auth trust
    postgres --single -D "$PGDATA.new" -c exit_on_error=on postgres >/dev/null <<SQL
CREATE ROLE broadsheet LOGIN PASSWORD '$(cat /run/secrets/password)'
CREATE DATABASE broadsheet OWNER broadsheet
SQL
    mv "$PGDATA.new" "$PGDATA"
fi
exec postgres -c listen_addresses='*' -c hba_file=/etc/broadsheet/pg_hba.conf "$@"
