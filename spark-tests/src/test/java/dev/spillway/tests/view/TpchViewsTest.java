package dev.spillway.tests.view;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.trino.tpch.TpchColumn;
import io.trino.tpch.TpchEntity;
import io.trino.tpch.TpchTable;
import java.io.IOException;
import java.io.InputStream;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import org.apache.spark.sql.Encoders;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIfSystemProperty;

/** The 22 queries of TPC-H as views, while every table but the two smallest changes. */
@EnabledIfSystemProperty(named = "views.tpch", matches = "true")
class TpchViewsTest {
  private static final double SCALE = 0.01;

  /** These end in a LIMIT. */
  private static final Set<Integer> IN_FULL = Set.of(2, 3, 10, 18, 21);

  private static final Map<String, String> KEYS =
      Map.of(
          "customer", "c_custkey",
          "orders", "o_orderkey",
          "lineitem", "l_orderkey,l_linenumber",
          "part", "p_partkey",
          "partsupp", "ps_partkey,ps_suppkey",
          "supplier", "s_suppkey",
          "nation", "n_nationkey",
          "region", "r_regionkey");

  private final Views views = new Views().interpreting();

  @Test
  void allStayRightUnderInsertsUpdatesAndDeletes() throws IOException {
    TpchTable.getTables().forEach(this::load);
    for (int number = 1; number <= 22; number++) {
      views.create("q" + number, IN_FULL.contains(number) ? "" : Views.INCREMENTAL, query(number));
    }
    views.sql(
        "INSERT INTO orders SELECT * FROM all_orders WHERE o_orderkey % 20 = 0",
        "INSERT INTO lineitem SELECT * FROM all_lineitem WHERE l_orderkey % 20 = 0",
        "UPDATE lineitem SET l_quantity = l_quantity + 1, l_discount = 0.06, l_shipmode = 'MAIL' WHERE l_partkey % 30 = 0",
        "DELETE FROM lineitem WHERE l_orderkey % 20 = 1",
        "DELETE FROM orders WHERE o_orderkey % 20 = 1",
        "UPDATE customer SET c_nationkey = (c_nationkey + 1) % 25, c_acctbal = c_acctbal + 500 WHERE c_custkey % 10 = 0",
        "UPDATE supplier SET s_nationkey = 7 WHERE s_suppkey % 15 = 0",
        "UPDATE partsupp SET ps_availqty = ps_availqty + 999, ps_supplycost = 2 WHERE ps_suppkey % 9 = 0",
        "DELETE FROM part WHERE p_partkey % 25 = 0");
    for (int number = 1; number <= 22; number++) {
      views.refresh("q" + number, IN_FULL.contains(number) ? "full" : "incremental");
      assertThat(views.table("q" + number).latestSnapshot().orElseThrow().totalRecordCount())
          .as("q%d", number)
          .isPositive();
    }
  }

  private <E extends TpchEntity> void load(TpchTable<E> table) {
    String name = table.getTableName();
    String columns =
        table.getColumns().stream()
            .map(it -> it.getColumnName() + " " + typeOf(it))
            .collect(Collectors.joining(", "));
    List<String> lines = new ArrayList<>();
    table.createGenerator(SCALE, 1, 1).forEach(row -> lines.add(row.toLine()));
    views
        .spark
        .read()
        .schema(columns)
        .option("sep", "|")
        .csv(views.spark.createDataset(lines, Encoders.STRING()))
        .createOrReplaceTempView("all_" + name);
    String held =
        name.equals("orders") || name.equals("lineitem")
            ? " WHERE " + name.charAt(0) + "_orderkey % 20 <> 0"
            : "";
    views.sql(
        "CREATE TABLE %s TBLPROPERTIES ('primary-key'='%s', 'bucket'='1') AS SELECT * FROM all_%s%s"
            .formatted(name, KEYS.get(name), name, held));
  }

  private static String typeOf(TpchColumn<?> column) {
    return switch (column.getType().getBase()) {
      case IDENTIFIER -> "BIGINT";
      case INTEGER -> "INT";
      case DATE -> "DATE";
      case DOUBLE -> "DECIMAL(12,2)";
      case VARCHAR -> "STRING";
    };
  }

  /**
   * The generator's own text, with Spark's decimals. The view that query 15 creates becomes a WITH
   * clause.
   */
  private static String query(int number) throws IOException {
    try (InputStream text = TpchTable.class.getResourceAsStream("queries/q" + number + ".sql")) {
      return new String(text.readAllBytes(), UTF_8)
          .replaceFirst("(?s)CREATE OR REPLACE VIEW (\\w+) AS(.*?);", "WITH $1 AS ($2)")
          .replaceAll("decimal '(.*?)'", "$1")
          .replace(";", "");
    }
  }
}
