import java.net.InetSocketAddress;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.hbase.HBaseConfiguration;
import org.apache.hadoop.hbase.thrift.TBoundedThreadPoolServer;
import org.apache.hadoop.hbase.thrift2.ThriftServer;
import org.apache.thrift.TProcessor;
import org.apache.thrift.protocol.TProtocolFactory;
import org.apache.thrift.server.TServer;
import org.apache.thrift.transport.TSSLTransportFactory;
import org.apache.thrift.transport.TTransportFactory;

/** HBase's own Thrift servers, each with its own settings, in one process. */
public class Endpoints {
  private static final String KEYSTORE = System.getProperty("run") + "/keystore.p12";
  private static final String THRIFT = "hbase.regionserver.thrift.";

  public static void main(String[] arguments) throws Exception {
    open(new ThriftServer(settings(9090)));
    open(new ThriftServer(settings(9091, THRIFT + "framed", THRIFT + "compact")));
    open(new ThriftServer(settings(9092, THRIFT + "http")));
    open(new ThriftServer(settings(9093, THRIFT + "http", "hbase.thrift.ssl.enabled")));
    open(new OverTls(settings(9094)));
    open(new ThriftServer(settings(9096, THRIFT + "framed")));
    open(new org.apache.hadoop.hbase.thrift.ThriftServer(settings(9095)));
  }

  private static Configuration settings(int port, String... switches) {
    Configuration conf = HBaseConfiguration.create();
    conf.set(THRIFT + "ipaddress", "127.0.0.1");
    conf.setInt(THRIFT + "port", port);
    conf.set("hbase.thrift.ssl.keystore.store", KEYSTORE);
    conf.set("hbase.thrift.ssl.keystore.type", "pkcs12");
    conf.set("hbase.thrift.ssl.keystore.password", "retally");
    for (String each : switches) conf.setBoolean(each, true);
    return conf;
  }

  /** Waits until it is set up, as the servers register their metrics in one place. */
  private static void open(org.apache.hadoop.hbase.thrift.ThriftServer server) throws Exception {
    new Thread(() -> {
      try {
        server.run();
      } catch (Exception failure) {
        failure.printStackTrace();
        System.exit(1);
      }
    }).start();
    while (server.getTserver() == null && server.getHttpServer() == null) Thread.sleep(20);
  }

  /** HBase has TLS only over HTTP. This stands for a proxy that adds it to a plain socket. */
  private static class OverTls extends ThriftServer {
    OverTls(Configuration conf) {
      super(conf);
    }

    @Override
    protected TServer getTThreadPoolServer(TProtocolFactory protocol, TProcessor processor,
        TTransportFactory transport, InetSocketAddress address) throws Exception {
      var keys = new TSSLTransportFactory.TSSLTransportParameters();
      keys.setKeyStore(KEYSTORE, "retally", null, "pkcs12");
      var socket = TSSLTransportFactory.getServerSocket(address.getPort(), 0, address.getAddress(), keys);
      var arguments = new TBoundedThreadPoolServer.Args(socket, conf);
      arguments.processor(processor).protocolFactory(protocol).transportFactory(transport);
      return new TBoundedThreadPoolServer(arguments, metrics);
    }
  }
}
