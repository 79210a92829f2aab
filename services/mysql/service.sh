packages=(mariadb-server-core)
programs=(mariadbd)

start() {
  echo "CREATE DATABASE IF NOT EXISTS retally;" >"$run/init.sql"
  mariadb 3306 --character-set-server=utf8mb4 --init-file="$run/init.sql"
}

connections() { connection mysql_default mysql://root@127.0.0.1:3306/retally; }
