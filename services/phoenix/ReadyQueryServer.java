import java.util.Properties;
import org.apache.hadoop.hbase.HBaseConfiguration;
import org.apache.phoenix.jdbc.PhoenixDriver;
import org.apache.phoenix.queryserver.server.QueryServer;
import org.apache.phoenix.util.QueryUtil;

/** Opens the port only after a first connection, which creates Phoenix's system tables. */
public class ReadyQueryServer {
  public static void main(String[] args) throws Exception {
    String url = QueryUtil.getConnectionUrl(new Properties(), HBaseConfiguration.create());
    PhoenixDriver.INSTANCE.connect(url, new Properties()).close();
    QueryServer.main(args);
  }
}
