packages=("${java_packages[@]}")
programs=("${java_programs[@]}")

fetch() { fetch_jars cassandra; }

start() {
  require_free 7000
  jvm cassandra 9042 "jdk.internal.ref sun.nio.ch java.io" -Xmx1g -Dcassandra-foreground=yes \
    -Dcassandra.config="file://$here/cassandra/cassandra.yaml" -Dcassandra.storagedir="$run/data" \
    -cp "$(classpath cassandra)" org.apache.cassandra.service.CassandraDaemon
  await_line cassandra "Startup complete"
}

connections() { connection cassandra_default cassandra://127.0.0.1:9042; }
