packages=("${java_packages[@]}")
programs=("${java_programs[@]}")

fetch() { fetch_jars hbase; }

start() {
  local path
  path=$(classpath hbase | tr : '\n' | grep -v phoenix-queryserver | paste -sd:)
  require_free 2181 16020 9090
  jvm hbase 16000 java.nio -Xmx3g -cp "$path" org.apache.hadoop.hbase.master.HMaster start
  await_line hbase "Master has completed initialization"
  jvm thrift2 9090 java.nio -Xmx1g -cp "$path" org.apache.hadoop.hbase.thrift2.ThriftServer \
    --bind 127.0.0.1 --port 9090 start
}

connections() { connection hbase_default hbase://127.0.0.1:9090; }
