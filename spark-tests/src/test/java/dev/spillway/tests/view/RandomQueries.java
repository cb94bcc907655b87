package dev.spillway.tests.view;

import java.util.List;
import java.util.Random;

/**
 * Queries whose every step takes and gives the columns k, g, x and d, so that any steps compose.
 */
final class RandomQueries {
  private static final String ALL = "k, g, x, d";

  private static final List<String> OF_ONE =
      List.of(
          "SELECT * FROM %s WHERE x %% 3 <> 1 OR g IS NULL",
          "SELECT k, (g + x) %% 4 AS g, x, d FROM %s",
          "SELECT x AS k, g, k AS x, -d AS d FROM %s",
          "SELECT k, g, e AS x, d FROM %s LATERAL VIEW OUTER explode(IF(x > 2, array(x, g, x), NULL)) AS e",
          "SELECT DISTINCT k %% 3 AS k, g, x %% 2 AS x, sign(d) :: DECIMAL(9,2) AS d FROM %s",
          "SELECT count(*) :: INT AS k, g, sum(x) :: INT AS x, avg(d) :: DECIMAL(9,2) AS d FROM %s GROUP BY g",
          "SELECT min(k) AS k, g, max(x) AS x, sum(d) :: DECIMAL(9,2) AS d FROM %s GROUP BY g, k %% 2",
          "SELECT count(DISTINCT x) :: INT AS k, g, median(x) :: INT AS x, min(d) AS d FROM %s GROUP BY g HAVING count(x) > 1",
          "SELECT count(x) :: INT AS k, max(g) AS g, floor(avg(x)) :: INT AS x, sum(d) FILTER (WHERE x > 4) :: DECIMAL(9,2) AS d FROM %s",
          "SELECT count(*) :: INT AS k, g, x, max(d) AS d FROM %s GROUP BY ROLLUP (g, x)",
          "SELECT k, g, rank() OVER (PARTITION BY g ORDER BY x) AS x, max(d) OVER (PARTITION BY k) AS d FROM %s",
          "SELECT k, g, lag(x) OVER (PARTITION BY g ORDER BY k, x, d) AS x, d FROM %s",
          "SELECT k, g, x, d FROM (SELECT *, row_number() OVER (PARTITION BY g ORDER BY x DESC, k, d) AS n FROM %s) WHERE n <= 2");

  private static final List<String> OF_TWO =
      List.of(
          "SELECT * FROM %s UNION ALL SELECT * FROM %s",
          "SELECT * FROM %s UNION SELECT * FROM %s",
          "SELECT * FROM %s EXCEPT ALL SELECT * FROM %s",
          "SELECT l.* FROM %s l SEMI JOIN %s r ON l.g = r.g AND l.x <= r.x",
          "SELECT l.* FROM %s l ANTI JOIN %s r ON l.x <=> r.k",
          "SELECT * FROM %s l WHERE x IN (SELECT k FROM %s) OR g = 1",
          "SELECT * FROM %s l WHERE x NOT IN (SELECT k FROM %s WHERE x > 5)",
          "SELECT * FROM %s l WHERE x >= (SELECT avg(x) FROM %s)",
          "SELECT l.k, l.g, (SELECT count(*) :: INT FROM %2$s r WHERE r.g = l.g) AS x, l.d FROM %1$s l");

  private static final List<String> JOINS = List.of("INNER", "INNER", "LEFT", "RIGHT", "FULL");
  private static final List<String> CONDITIONS =
      List.of("l.k = r.k", "l.x = r.k", "l.g <=> r.g AND l.x < r.x", "l.x = r.x AND l.g = r.g");

  private final Random random;

  RandomQueries(Random random) {
    this.random = random;
  }

  String over(List<String> tables) {
    return step(tables, 1 + random.nextInt(3));
  }

  private String step(List<String> tables, int depth) {
    int kind = random.nextInt(10);
    if (kind < 5) {
      return pick(OF_ONE).formatted(input(tables, depth - 1));
    }
    String left = input(tables, depth - 1);
    String right = input(tables, random.nextInt(depth));
    return kind < 7
        ? pick(OF_TWO).formatted(left, right)
        : "SELECT coalesce(l.k, r.k) AS k, r.g, l.x, r.d FROM %s l %s JOIN %s r ON %s"
            .formatted(left, pick(JOINS), right, pick(CONDITIONS));
  }

  private String input(List<String> tables, int depth) {
    return "("
        + (depth == 0 ? "SELECT " + ALL + " FROM " + pick(tables) : step(tables, depth))
        + ")";
  }

  <T> T pick(List<T> options) {
    return options.get(random.nextInt(options.size()));
  }
}
