import com.unboundid.ldap.listener.InMemoryDirectoryServer;
import com.unboundid.ldap.listener.InMemoryDirectoryServerConfig;
import com.unboundid.ldap.listener.InMemoryListenerConfig;
import java.net.InetAddress;
import org.apache.hadoop.hive.conf.HiveConf;
import org.apache.hive.service.cli.CLIService;
import org.apache.hive.service.cli.thrift.ThriftBinaryCLIService;
import org.apache.hive.service.cli.thrift.ThriftCLIService;
import org.apache.hive.service.cli.thrift.ThriftHttpCLIService;
import org.eclipse.jetty.server.Connector;
import org.eclipse.jetty.server.ServerConnector;
import org.eclipse.jetty.servlet.ServletContextHandler;

/** More ways into one HiveServer2: Hive's own listeners, each with its own settings. */
public class Endpoints {
  public static void open(CLIService hive) throws Exception {
    startDirectory();
    listen(new LoopbackHttp(hive), "http", 10001, false, "NONE");
    listen(new ThriftBinaryCLIService(hive), "binary", 10010, true, "NONE");
    listen(new ThriftBinaryCLIService(hive), "binary", 10011, true, "LDAP");
    listen(new LoopbackHttp(hive), "http", 10012, true, "LDAP");
  }

  private static void listen(
      ThriftCLIService listener, String transport, int port, boolean tls, String signIn) {
    HiveConf conf = new HiveConf();
    conf.set("hive.server2.transport.mode", transport);
    conf.setInt("hive.server2.thrift.port", port);
    conf.setInt("hive.server2.thrift.http.port", port);
    conf.setBoolean("hive.server2.use.SSL", tls);
    conf.set("hive.server2.authentication", signIn);
    listener.init(conf);
    listener.start();
  }

  private static void startDirectory() throws Exception {
    InMemoryDirectoryServerConfig config = new InMemoryDirectoryServerConfig("dc=retally");
    config.setListenerConfigs(InMemoryListenerConfig.createLDAPConfig(
        "ldap", InetAddress.getLoopbackAddress(), 10389, null));
    InMemoryDirectoryServer directory = new InMemoryDirectoryServer(config);
    directory.add("dn: dc=retally", "objectClass: domain", "dc: retally");
    directory.add("dn: uid=retally,dc=retally", "objectClass: inetOrgPerson", "uid: retally",
        "cn: retally", "sn: retally", "userPassword: open-sesame");
    directory.startListening();
  }

  /** Hive's HTTP listener ignores the bind host. This is its last step before Jetty starts. */
  private static class LoopbackHttp extends ThriftHttpCLIService {
    LoopbackHttp(CLIService hive) {
      super(hive);
    }

    @Override
    public void constrainHttpMethods(ServletContextHandler context, boolean allowOptions) {
      super.constrainHttpMethods(context, allowOptions);
      for (Connector each : server.getConnectors()) ((ServerConnector) each).setHost("127.0.0.1");
    }
  }
}
