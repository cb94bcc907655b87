package dev.spillway.spark.commit;

import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.spark.SparkContext;
import org.apache.spark.sql.SparkSession;

/** The micro-batch whose {@code foreachBatch} function is making a write. */
record StreamBatch(String queryId, long id) {
  private static final Pattern TEXT = Pattern.compile("query ([0-9a-f-]{36}) batch (\\d{1,18})");

  /** Spark sets these two properties on the thread that calls the function. */
  static Optional<StreamBatch> current(SparkSession session) {
    SparkContext context = session.sparkContext();
    String query = context.getLocalProperty("sql.streaming.queryId");
    String batch = context.getLocalProperty("streaming.sql.batchId");
    return query == null || batch == null
        ? Optional.empty()
        : Optional.of(new StreamBatch(query, Long.parseLong(batch)));
  }

  /** Reads what {@link #toString} gives. Empty for any other text. */
  static Optional<StreamBatch> parse(String text) {
    Matcher parts = TEXT.matcher(text);
    return parts.matches()
        ? Optional.of(new StreamBatch(parts.group(1), Long.parseLong(parts.group(2))))
        : Optional.empty();
  }

  @Override
  public String toString() {
    return "query " + queryId + " batch " + id;
  }
}
