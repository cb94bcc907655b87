package dev.spillway.spark.write;

import dev.spillway.SpillwayException;
import dev.spillway.arrow.Refusal;
import dev.spillway.spark.settings.Settings;

/** The write path's errors for users. Each gives the problem, the cause and the remedy. */
public final class WriteErrors {
  private WriteErrors() {}

  static SpillwayException strict(StockWrite stock) {
    return new SpillwayException(
        """
        Spillway cannot write to %s, and %s=true forbids Paimon's own writer. Set it to \
        false, or remove the cause. %s\
        """
            .formatted(stock.causes(), Settings.STRICT.name(), stock.remedies()));
  }

  public static SpillwayException repeatedMatch(String table, Throwable cause) {
    return new SpillwayException(
        """
        Nothing was merged into %s: some of its rows match more than one source rows, so it is \
        unclear which should apply. Remove the duplicates from the source, or narrow the ON \
        condition.\
        """
            .formatted(table),
        cause);
  }

  public static SpillwayException schemaChanged(String table, Refusal mismatch) {
    return new SpillwayException(
        """
        Nothing was written to %s: its schema changed while this write was merging its own into \
        it (%s). Run the write again.\
        """
            .formatted(table, mismatch));
  }
}
