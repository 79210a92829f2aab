import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.Statement;
import java.util.concurrent.atomic.AtomicBoolean;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.hive.conf.HiveConf;
import org.apache.hadoop.hive.metastore.HiveMetaStore;
import org.apache.hadoop.hive.metastore.conf.MetastoreConf;
import org.apache.hadoop.hive.metastore.conf.MetastoreConf.ConfVars;
import org.apache.hadoop.hive.metastore.security.HadoopThriftAuthBridge;
import org.apache.hive.service.server.HiveServer2;

/** The metastore (with its housekeeping threads) and HiveServer2 in one JVM. */
public class HiveOne {
  public static void main(String[] args) throws Exception {
    // The servers' threads would keep a half-started JVM alive.
    Thread.currentThread().setUncaughtExceptionHandler((thread, failure) -> {
      failure.printStackTrace();
      Runtime.getRuntime().halt(1);
    });
    Configuration conf = MetastoreConf.newMetastoreConf();
    createSchema(MetastoreConf.getVar(conf, ConfVars.CONNECT_URL_KEY), Path.of(args[0]));
    AtomicBoolean ready = new AtomicBoolean();
    new Thread(() -> {
      try {
        HiveMetaStore.startMetaStore(MetastoreConf.getIntVar(conf, ConfVars.SERVER_PORT),
            HadoopThriftAuthBridge.getBridge(), conf, true, ready);
      } catch (Throwable t) {
        t.printStackTrace();
        System.exit(1);
      }
    }, "metastore").start();
    while (!ready.get()) Thread.sleep(50);
    HiveServer2 server = new HiveServer2();
    server.init(new HiveConf());
    server.start();
    Endpoints.open(server.getCliService());
    System.out.println("Every endpoint is started");
  }

  private static void createSchema(String url, Path script) throws Exception {
    try (Connection db = DriverManager.getConnection(url + "&allowMultiQueries=true", "root", "");
        Statement statement = db.createStatement()) {
      if (statement.executeQuery("SHOW TABLES").next()) return; // A restart finds it made.
      statement.execute(Files.readString(script).replaceAll("(?m)^--.*$", "").strip());
    }
  }
}
