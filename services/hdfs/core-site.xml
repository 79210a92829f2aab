<configuration>
  <property><name>fs.defaultFS</name><value>hdfs://127.0.0.1:8020</value></property>
  <property><name>hadoop.tmp.dir</name><value>${run}/data</value></property>
</configuration>
