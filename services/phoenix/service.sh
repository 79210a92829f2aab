packages=("${java_packages[@]}")
programs=("${java_programs[@]}")
needs=(hbase)

fetch() { fetch_jars hbase; }

start() {
  local path
  # The query server's jar bundles its own Jetty, so it goes first here and on no other classpath.
  path=$(tr : '\n' <"$top/hbase.jars" | grep phoenix-queryserver):$here/phoenix:$(classpath hbase)
  compile "$path" "$here"/phoenix/*.java
  jvm phoenix 8765 java.nio -Xmx1g -cp "$path" ReadyQueryServer
}

connections() { connection phoenix_default phoenix://127.0.0.1:8765; }
