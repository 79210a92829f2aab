packages=("${java_packages[@]}" curl)
programs=("${java_programs[@]}" curl)

fetch() { fetch_jars hive; } # Hive's jars include all of HDFS.

has_data_node() {
  curl --noproxy '*' -fsS 'http://127.0.0.1:9870/jmx?qry=Hadoop:service=NameNode,name=FSNamesystemState' |
    grep '"NumLiveDataNodes" : 1'
}

start() {
  local server=org.apache.hadoop.hdfs.server
  local options=(-Xmx512m -XX:TieredStopAtLevel=1 -cp "$(classpath hdfs hive)")
  require_free 8020 9864 9866 9867
  # The jars lack the web pages, without whose folders the servers do not start.
  mkdir -p "$run"/classes/webapps/{hdfs,datanode,static}
  [[ -f $run/format.log ]] ||
    java -Drun="$run" "${options[@]}" $server.namenode.NameNode -format >"$run/format.log" 2>&1 ||
    fail "hdfs could not be formatted: see $run/format.log"
  jvm namenode 9870 java.lang "${options[@]}" $server.namenode.NameNode
  jvm datanode 9864 java.lang "${options[@]}" $server.datanode.DataNode
  await datanode has_data_node
}

connections() { echo "export RETALLY_TEST_WEBHDFS=webhdfs://retally@127.0.0.1:9870/retally"; }
