#!/usr/bin/env bash
# Runs a command with TEST_DATABASE_URL set to a throwaway Postgres server, which must have pgvector.
set -euo pipefail

if [ $# -lt 2 ] || [ ! -x "$1/initdb" ]; then
  echo "usage: $0 BIN_DIR COMMAND...   (BIN_DIR holds initdb and pg_ctl)" >&2
  exit 2
fi
bin=$(cd "$1" && pwd)
shift
dir=$(mktemp -d)

# Postgres refuses to run as root.
as_owner() (
  cd "$dir"
  if [ "$(id -u)" = 0 ]; then runuser -u nobody -- "$@"; else "$@"; fi
)

stop() {
  if [ -f "$dir/data/postmaster.pid" ]; then as_owner "$bin/pg_ctl" -D data -m immediate -s stop || true; fi
  rm -rf "$dir"
}
trap stop EXIT
trap 'exit 130' INT
trap 'exit 143' TERM

password=$(node -p 'require("node:crypto").randomUUID()')
port=$(node -e 'const s = require("node:net").createServer().listen(0, "127.0.0.1", () => {
  process.stdout.write(String(s.address().port));
  s.close();
})')
echo "$password" >"$dir/password"
if [ "$(id -u)" = 0 ]; then chown -R nobody "$dir"; fi

as_owner "$bin/initdb" -D data -U postgres -A scram-sha-256 --pwfile password -E UTF8 --no-locale --no-sync >/dev/null
as_owner "$bin/pg_ctl" -D data -l log -s -w start \
  -o "-p $port -c listen_addresses=127.0.0.1 -c unix_socket_directories= -c max_connections=300" ||
  { cat "$dir/log" >&2; exit 1; }

TEST_DATABASE_URL="postgres://postgres:$password@127.0.0.1:$port/postgres" "$@"
