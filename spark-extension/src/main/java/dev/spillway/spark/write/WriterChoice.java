package dev.spillway.spark.write;

import dev.spillway.arrow.Refusal;
import dev.spillway.arrow.record.DecimalSums;
import dev.spillway.spark.settings.Settings;
import dev.spillway.spark.shim.Shells;
import java.util.List;
import org.apache.paimon.table.FileStoreTable;

/** Who does a write, whichever way it came in: the columnar writer, stock Paimon, or nobody. */
public sealed interface WriterChoice
    permits WriterChoice.Columnar, StockWrite, WriterChoice.Refused {
  /** The one place where strict mode applies. {@code reasons} are those for leaving it to stock. */
  static WriterChoice of(Settings settings, FileStoreTable table, List<Refusal> reasons) {
    return of(
        settings, table.fullName(), new DecimalSums(table.coreOptions(), table.rowType()), reasons);
  }

  /** The same for a table that may not exist yet. */
  static WriterChoice of(Settings settings, String table, DecimalSums sums, List<Refusal> reasons) {
    if (reasons.isEmpty()) {
      return new Columnar();
    }
    StockWrite stock = new StockWrite(table, reasons, sums, false);
    return settings.strict() ? new Refused(stock) : stock;
  }

  /** Fails if the write is refused. Call it before anything is written. */
  default void checkAllowed() {}

  /** The same, as the write starts. It also logs why stock Paimon writes. */
  default void announce() {
    checkAllowed();
  }

  /** The columnar writer does it. */
  record Columnar() implements WriterChoice {}

  /** Strict mode forbids what stock Paimon would do. */
  record Refused(StockWrite stock) implements WriterChoice {
    @Override
    public void checkAllowed() {
      Shells.reporting(
          () -> {
            throw WriteErrors.strict(stock);
          });
    }

    @Override
    public String toString() {
      return stock.toString();
    }
  }
}
