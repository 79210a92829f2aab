# What each service.sh builds on. $here is this folder, $top holds all state, and $run is the
# state of the service $name.

# Hadoop 3.3 and Cassandra 5.0 call security APIs that no longer work in Java 25.
jdk=${RETALLY_SERVICES_JDK:-/usr/lib/jvm/java-17-openjdk-$(dpkg --print-architecture 2>/dev/null || true)}
java_packages=()
[[ -x $jdk/bin/javac ]] || java_packages+=(openjdk-17-jdk-headless)
command -v mvn >/dev/null || java_packages+=(maven)
java_programs=(java javac mvn)
PATH=$jdk/bin:$PATH:/usr/sbin # Debian's place for mariadbd
patience=${RETALLY_SERVICES_TIMEOUT:-300}

fail() {
  echo "services/ctl: $*" >&2
  exit 1
}

require() {
  local program
  for program; do
    command -v "$program" >/dev/null || fail "$name needs $program: run services/ctl install $name"
  done
}

# Two commands for one service take turns.
lock() {
  exec 9>"$top/$name.lock"
  flock 9
}

# connection ID URI
connection() { echo "export AIRFLOW_CONN_${1^^}=${2@Q}"; }

# --- Processes

# birth PID: when a live process began, which tells it from a later one with the same id.
# A zombie holds its ports until its last thread has gone.
birth() { sed 's/.*) //' "/proc/$1/stat" 2>/dev/null | awk '$1 != "Z" || $18 > 1 { print $20 }' || true; }

is_alive() { [[ -n $2 && $(birth "$1") == "$2" ]]; }

all_alive() {
  local pid born
  while read -r pid born; do is_alive "$pid" "$born" || return 1; done <"$run/pids"
}

is_ready() { [[ -f $run/ready ]] && all_alive; }

end_processes() {
  local pid born
  [[ -f $run/pids ]] || return 0
  while read -r pid born; do
    if is_alive "$pid" "$born"; then kill -s "$stop_signal" "$pid"; fi
    while is_alive "$pid" "$born"; do sleep 0.1; done
  done < <(tac "$run/pids")
}

is_listening() { [[ -n $(ss -Hltn "sport = :$1") ]]; }

require_free() {
  local port
  for port; do
    ! is_listening "$port" || fail "$name needs port $port, which another program holds"
  done
}

# await LOG COMMAND...: waits until the command succeeds, for as long as the service lives.
await() {
  local log=$run/$1.log deadline=$((SECONDS + patience))
  until "${@:2}" >/dev/null 2>&1; do
    all_alive || { tail -n 30 "$log" >&2; fail "$name ended while starting: see $run/*.log"; }
    ((SECONDS < deadline)) || fail "$name was not ready in $patience s: see $log"
    sleep 0.2
  done
}

# await_line LOG TEXT
await_line() { await "$1" grep -qF "$2" "$run/$1.log"; }

# launch LOG PORT COMMAND...: starts a server that outlives ctl, and waits for its port.
launch() {
  require_free "$2"
  setsid "${@:3}" </dev/null >"$run/$1.log" 2>&1 9>&- &
  echo "$! $(birth $!)" >>"$run/pids"
  await "$1" is_listening "$2"
}

# mariadb PORT OPTION...
mariadb() {
  local server=(mariadbd --no-defaults --datadir="$run/mariadb" --user="$(id -un)")
  if mkdir "$run/mariadb" 2>/dev/null; then
    # InnoDB cannot recover from a kill until it has once shut down.
    "${server[@]}" --bootstrap </dev/null >"$run/mariadb.log" 2>&1
  fi
  launch mariadb "$1" "${server[@]}" --socket=mariadb.sock --bind-address=127.0.0.1 --port="$1" \
    --skip-grant-tables "${@:2}"
  await_line mariadb "ready for connections"
}

# --- Java

maven() {
  mvn -B -q -s "$here/maven-settings.xml" "$@" >"$top/$name.maven.log" 2>&1 ||
    { tail -n 20 "$top/$name.maven.log" >&2; fail "Maven could not fetch the jars of $name"; }
}

# fetch_jars FOLDER: downloads what FOLDER/pom.xml names, once for each version of that file.
fetch_jars() {
  cmp -s "$here/$1/pom.xml" "$top/$1.pom" && return
  maven -f "$here/$1/pom.xml" dependency:build-classpath -Dmdep.includeScope=runtime \
    -Dmdep.outputFile="$top/$1.jars"
  cp "$here/$1/pom.xml" "$top/$1.pom"
}

# classpath FOLDER [OTHER]: its settings and our classes, ahead of its jars or those of OTHER.
classpath() { echo "$here/$1:$run/classes:$(<"$top/${2:-$1}.jars")"; }

# compile CLASSPATH FILE...
compile() { javac -proc:none -nowarn -d "$run/classes" -cp "$@"; }

# jvm LOG PORT "PACKAGES" ARGUMENT...: PACKAGES are those of java.base that it reflects on.
jvm() {
  local package opens=()
  for package in $3; do opens+=("--add-opens=java.base/$package=ALL-UNNAMED"); done
  launch "$1" "$2" java -Drun="$run" -Djava.io.tmpdir="$run" -Duser.timezone=UTC \
    -Dfile.encoding=UTF-8 -Djava.net.preferIPv4Stack=true "${opens[@]}" "${@:4}"
}

# It names 127.0.0.1 and not localhost, so that a test can see a wrong host name refused.
make_certificate() {
  local store=(-keystore "$run/keystore.p12" -storepass retally -alias "$name")
  [[ ! -f $run/certificate.pem ]] || return 0
  keytool -genkeypair "${store[@]}" -keyalg RSA -validity 365 -dname "CN=Retally test" -ext SAN=ip:127.0.0.1
  keytool -exportcert "${store[@]}" -rfc -file "$run/certificate.pem"
} >"$run/keytool.log" 2>&1
