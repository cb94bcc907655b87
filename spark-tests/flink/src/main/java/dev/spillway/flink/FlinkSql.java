package dev.spillway.flink;

import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.nio.charset.StandardCharsets;
import java.util.Map;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.table.api.TableEnvironment;
import org.apache.flink.table.api.TableResult;
import org.apache.flink.table.catalog.CatalogDescriptor;

/**
 * Runs each line of its input as a Flink statement over the warehouse that its argument names, and
 * answers with a query's rows and then {@code done}. In streaming mode an insert runs on meanwhile.
 */
public final class FlinkSql {
  private FlinkSql() {}

  public static void main(String[] args) throws Exception {
    Configuration settings = new Configuration();
    Map.of(
            "execution.runtime-mode",
            args[1],
            "execution.checkpointing.interval",
            "500 ms",
            "parallelism.default",
            "2",
            "rest.bind-address",
            "127.0.0.1",
            "jobmanager.bind-host",
            "127.0.0.1",
            "taskmanager.bind-host",
            "127.0.0.1",
            "table.exec.sink.upsert-materialize",
            "none",
            "table.dml-sync",
            String.valueOf(args[1].equals("batch")))
        .forEach(settings::setString);
    TableEnvironment flink = TableEnvironment.create(settings);
    flink.createCatalog(
        "paimon",
        CatalogDescriptor.of(
            "paimon",
            Configuration.fromMap(
                Map.of("type", "paimon", "warehouse", args[0], "cache-enabled", "false"))));
    flink.useCatalog("paimon");

    var statements = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
    try {
      for (String sql = statements.readLine(); sql != null; sql = statements.readLine()) {
        TableResult result = flink.executeSql(sql);
        if (sql.startsWith("SELECT")) {
          result.collect().forEachRemaining(row -> System.out.println("row " + row.getField(0)));
        }
        System.out.println("done");
      }
    } finally {
      // Ends the output even while Flink's threads keep this JVM alive.
      System.out.close();
    }
  }
}
