packages=("${java_packages[@]}")
programs=("${java_programs[@]}" keytool)

fetch() { fetch_jars hbase; }

start() {
  local path port
  path=$(classpath hbase | tr : '\n' | grep -v phoenix-queryserver | paste -sd:)
  require_free 2181 16020 {9090..9096}
  make_certificate
  compile "$path" "$here"/hbase/*.java
  jvm hbase 16000 java.nio -Xmx3g -cp "$path" org.apache.hadoop.hbase.master.HMaster start
  await_line hbase "Master has completed initialization"
  jvm thrift 9090 java.nio -Xmx1g -cp "$path" Endpoints
  for port in {9091..9096}; do await thrift is_listening "$port"; done
  # For compact.
  echo "$path" >"$run/classpath"
  ln -sf "$(command -v java)" "$run/java"
}

connections() {
  local host=hbase://127.0.0.1 tls="ca_cert=$run/certificate.pem"
  connection hbase_default "$host:9090"
  connection hbase_compact "$host:9091?transport=framed&protocol=compact"
  connection hbase_http "$host:9092?transport=http"
  connection hbase_https "$host:9093?transport=http&$tls"
  connection hbase_tls "$host:9094?$tls"
  connection hbase_thrift1 "$host:9095"
  connection hbase_framed "$host:9096?transport=framed"
}
