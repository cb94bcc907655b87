package dev.spillway.tests.view;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;

/** Each rule, over one history with duplicates, null keys, emptied groups and moved rows. */
class ViewQueriesTest {
  /** The helper columns that the view needs, a bar, and its query. */
  private static final List<String> CASES =
      """
      key_0 key_1 | SELECT c, x + 1 AS y FROM orders WHERE x > 1
      hash copy | SELECT c, z, map(1, tag) AS m FROM log
      key_0 | SELECT id, day, e FROM orders LATERAL VIEW OUTER explode(items) AS e
      key_0 key_1 key_2 key_3 | SELECT c, x FROM orders UNION ALL SELECT c, 0 FROM customers
      total_0 | SELECT DISTINCT c, tag FROM log
      key_0 | SELECT o.id, region FROM orders o JOIN customers USING (c)
      key_0 key_1 key_2 | SELECT a.id, b.x FROM orders a JOIN orders b ON a.c <=> b.c AND a.x <= b.x
      hash copy | SELECT region, tag FROM log RIGHT JOIN customers USING (c)
      key_0 key_1 | SELECT id, x, region FROM orders o FULL JOIN customers k ON o.c = k.c AND x > 1
      - | SELECT * FROM customers k WHERE EXISTS (SELECT 1 FROM log WHERE c = k.c) OR c > 3
      - | SELECT id, day FROM orders WHERE c NOT IN (SELECT c FROM log WHERE tag = 'b')
      - | SELECT c, (SELECT count(*) FROM orders WHERE c = k.c) AS n FROM customers k
      key_0 | SELECT id FROM orders WHERE price > (SELECT avg(price) FROM orders)
      total_0 total_1 | SELECT region, sum(x) AS total, max(price) AS largest FROM orders JOIN customers USING (c) GROUP BY region
      total_0 total_1 total_2 total_3 total_4 | SELECT c, 6 / count(*) AS n, avg(x) AS a, avg(price) AS p, sum(big) AS b, count(big) AS m FROM orders WHERE big IS NULL OR x > 0 GROUP BY c
      row total_0 | SELECT count(*) AS n, min(z) AS least, sum(c) FILTER (WHERE z > 0) AS s FROM log WHERE tag = 'a'
      - | SELECT c, count(DISTINCT tag) AS n, sum(z) AS s FROM log GROUP BY c HAVING sum(z) > 0
      hash | SELECT z, array(c) AS a, count(*) AS n FROM log GROUP BY 1, 2
      key_0 | SELECT day, c, count(*) AS n FROM orders GROUP BY ROLLUP (day, c)
      - | SELECT n, count(*) AS m FROM (SELECT c, count(*) AS n FROM log GROUP BY c) GROUP BY n
      key_0 | SELECT region, s FROM customers JOIN (SELECT c, sum(z) AS s FROM log GROUP BY c) USING (c)
      hash copy | SELECT c, tag, rank() OVER w AS r, row_number() OVER w AS n FROM log WINDOW w AS (PARTITION BY c ORDER BY tag)
      key_0 | SELECT c, id FROM (SELECT *, row_number() OVER (PARTITION BY c ORDER BY x DESC, id) AS n FROM orders) WHERE n <= 2
      """
          .lines()
          .toList();

  private static Views views;

  @BeforeAll
  static void load() {
    views = new Views().interpreting();
    views.sql(
        "CREATE TABLE orders (id INT, day STRING, c INT, x INT, price DECIMAL(9,2), big DECIMAL(38,10), items ARRAY<INT>)"
            + " PARTITIONED BY (day) TBLPROPERTIES ('primary-key'='id,day', 'bucket'='2')",
        "CREATE TABLE customers (c INT, region STRING) TBLPROPERTIES ('primary-key'='c', 'bucket'='1', 'deletion-vectors.enabled'='true')",
        "CREATE TABLE log (c INT, tag STRING, z DOUBLE)",
        """
        INSERT INTO orders VALUES (1, 'mon', 1, 5, 1.25, 123456789012345678901234567.0123456789, array(1, 1)),
          (2, 'mon', 1, 2, 9.99, 0.0000000001, array()), (3, 'tue', 2, 7, 3.10, NULL, NULL),
          (4, 'tue', NULL, 1, NULL, 1, array(NULL)), (5, 'tue', 3, NULL, 4.00, NULL, array(2)),
          (6, 'tue', 1, 4, 0.01, 2, array(3))
        """,
        "INSERT INTO customers VALUES (1, 'north'), (2, 'south'), (3, NULL), (4, 'north')",
        "INSERT INTO log VALUES (1, 'a', 0.5), (1, 'a', 0.5), (2, 'a', 0.0), (NULL, 'a', 1.5), (3, 'b', NULL), (1, 'c', 1.0), (1, 'c', 1.0)");
  }

  @Test
  void eachRuleKeepsItsViewRight() {
    forEachCase(
        (view, helpers, query) -> {
          views.create(view, Views.INCREMENTAL, query);
          assertThat(
                  views.table(view).rowType().getFieldNames().stream()
                      .filter(it -> it.startsWith("_spillway_"))
                      .map(it -> it.substring("_spillway_".length())))
              .as(query)
              .containsExactly(helpers.equals("-") ? new String[0] : helpers.split(" ", -1));
        });
    views.sql(
        "INSERT INTO orders VALUES (2, 'mon', 2, 9, 0.50, 3, array(4, 5)), (7, 'wed', NULL, 3, 2.00, NULL, array(6)), (8, 'wed', 5, 3, 7.77, 1, NULL)",
        "DELETE FROM orders WHERE id IN (1, 5)",
        "INSERT INTO customers VALUES (2, 'north'), (5, NULL)",
        "DELETE FROM customers WHERE c = 4",
        "INSERT OVERWRITE log VALUES (1, 'c', 1.0), (2, 'c', -0.0D), (2, 'c', -0.0D), (NULL, 'c', 1.5), (2, 'b', 2.5), (5, NULL, NULL)");
    forEachCase((view, helpers, query) -> views.refresh(view, "incremental"));
    views.sql(
        "INSERT INTO orders VALUES (5, 'mon', 3, 8, 4.00, NULL, array(2)), (3, 'tue', NULL, NULL, 3.10, NULL, array(1))",
        "INSERT INTO customers VALUES (3, 'south')",
        "INSERT INTO log VALUES (1, 'c', 1.0), (NULL, 'b', 0.0), (3, 'a', 0.5)",
        "DELETE FROM log WHERE c = 2");
    forEachCase((view, helpers, query) -> views.refresh(view, "incremental"));
  }

  @Test
  void exceptAllOfEmptyTablesHasConstantColumns() {
    views.sql("CREATE TABLE none (c INT, tag STRING)");
    views.create(
        "rest",
        Views.INCREMENTAL,
        "SELECT * FROM none EXCEPT ALL SELECT c, tag FROM none RIGHT JOIN customers USING (c)");
    views.sql("INSERT INTO none VALUES (9, 'a'), (9, 'a')");
    views.refresh("rest", "incremental");
  }

  private interface Step {
    void run(String view, String helpers, String query);
  }

  private static void forEachCase(Step step) {

    for (int i = 0; i < CASES.size(); i++) {
      String[] parts = CASES.get(i).split(" \\| ", 2);
      step.run("v" + i, parts[0], parts[1]);
    }
  }
}
