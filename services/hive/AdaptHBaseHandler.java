import javassist.ClassPool;
import javassist.CtClass;
import javassist.CtNewMethod;

/**
 * Writes a copy of Hive 3's HBaseSerDe that Hive 4 can start, into the given folder. The 4.x handler
 * could not be had. With its classes under their own names, the DDL is what a cluster takes.
 */
public class AdaptHBaseHandler {
  public static void main(String[] arguments) throws Exception {
    CtClass serDe = ClassPool.getDefault().get("org.apache.hadoop.hive.hbase.HBaseSerDe");
    serDe.addMethod(CtNewMethod.make("""
        public void initialize(org.apache.hadoop.conf.Configuration conf,
            java.util.Properties table, java.util.Properties partition)
            throws org.apache.hadoop.hive.serde2.SerDeException {
          super.initialize(conf, table, partition);
          initialize(conf, this.properties);
        }""", serDe));
    serDe.writeFile(arguments[0]);
  }
}
