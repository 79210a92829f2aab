packages=(postgresql)
programs=(initdb postgres pg_isready)
stop_signal=QUIT # Ends its children too, and frees its shared memory.

# Debian keeps the server's programs off the PATH.
PATH=$PATH:$(printf '%s\n' /usr/lib/postgresql/*/bin | sort -V | tail -n 1)

start() {
  local as=()
  mkdir -p "$run/data"
  if ((UID == 0)); then # PostgreSQL refuses to run as root.
    as=(setpriv --reuid=nobody --regid="$(id -g nobody)" --clear-groups)
    chown nobody "$run/data"
    "${as[@]}" test -w "$run/data" || fail "the user nobody cannot reach $run; set RETALLY_SERVICES_HOME"
  fi
  [[ -f $run/data/PG_VERSION ]] || "${as[@]}" initdb -D "$run/data" --username=postgres --auth=trust --encoding=UTF8 \
    --locale=C.UTF-8 --no-sync >"$run/initdb.log"
  launch postgres 5432 "${as[@]}" postgres -D "$run/data" -h 127.0.0.1 -p 5432 -k '' -c timezone=UTC
  await postgres pg_isready -h 127.0.0.1 -p 5432 -U postgres
}

connections() { connection postgres_default postgres://postgres@127.0.0.1:5432/postgres; }
