packages=("${java_packages[@]}" mariadb-server-core)
programs=("${java_programs[@]}" keytool mariadbd)
more_ports=(10001 10010 10011 10012) # See Endpoints.java.

fetch() {
  fetch_jars hive
  [[ -s $top/hive-schema.sql ]] && return
  maven dependency:copy -DoutputDirectory="$top" \
    -Dartifact=org.apache.hive:hive-standalone-metastore-server:4.0.1:tar.gz:bin
  tar xzf "$top"/hive-*-bin.tar.gz --wildcards -O '*/mysql/hive-schema-4.0.0.mysql.sql' >"$top/hive-schema.sql"
  rm "$top"/hive-*-bin.tar.gz
}

start() {
  local path options port
  path=$(classpath hive)
  read -ra options <<<"${HIVE_JAVA:--Xmx3g -XX:TieredStopAtLevel=1}"
  require_free 9083 10000 10389 "${more_ports[@]}"
  make_certificate
  compile "$path" "$here"/hive/*.java
  java -cp "$path" AdaptHBaseHandler "$run/classes"
  mariadb 13306 --transaction-isolation=READ-COMMITTED --innodb-flush-log-at-trx-commit=0 --debug-no-sync
  AWS_EC2_METADATA_DISABLED=true jvm hive 10000 \
    "java.lang java.lang.reflect java.nio java.net java.util java.util.regex java.util.concurrent.atomic" \
    "${options[@]}" -XX:+UseSerialGC -Dlog4j.configurationFile="$here/hive/hive-log4j2.properties" \
    -cp "$path" HiveOne "$top/hive-schema.sql"
  await_line hive "Every endpoint is started"
  for port in "${more_ports[@]}"; do await hive is_listening "$port"; done
}

connections() {
  local open=hiveserver2://retally@127.0.0.1 signed=hiveserver2://retally:open-sesame@127.0.0.1
  local tls="ca_cert=$run/certificate.pem"
  connection hiveserver2_default "$open:10000/default"
  connection hiveserver2_http "$open:10001/default?transport_mode=http"
  connection hiveserver2_tls "$open:10010/default?$tls"
  connection hiveserver2_ldap "$signed:10011/default?auth_mechanism=LDAP&$tls"
  connection hiveserver2_https "$signed:10012/default?auth_mechanism=LDAP&transport_mode=http&$tls"
}
