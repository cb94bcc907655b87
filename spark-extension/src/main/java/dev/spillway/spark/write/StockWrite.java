package dev.spillway.spark.write;

import dev.spillway.arrow.Refusal;
import dev.spillway.arrow.record.DecimalSums;
import dev.spillway.spark.shim.Shells;
import java.util.List;
import java.util.stream.Collectors;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The decision to leave a write to stock Paimon.
 *
 * @param rowLevel whether it is an UPDATE, DELETE or MERGE
 */
public record StockWrite(String table, List<Refusal> reasons, DecimalSums sums, boolean rowLevel)
    implements WriterChoice {
  private static final Logger LOG = LoggerFactory.getLogger(StockWrite.class);

  @Override
  public void checkAllowed() {
    Shells.reporting(
        () -> {
          sums.checkSafeForPaimonsWriter(table);
          return this;
        });
  }

  @Override
  public void announce() {
    checkAllowed();
    // A user can expect these of a row-level command, which strict mode allows too.
    if (rowLevel) {
      LOG.info("Stock Paimon writes to {}", this);
    } else {
      LOG.warn("Stock Paimon writes to {}", this);
    }
  }

  /** The table, and the name and detail of each reason. */
  String causes() {
    return reasons.stream()
        .map(Refusal::toString)
        .collect(Collectors.joining("; ", table + " (", ")"));
  }

  String remedies() {
    return reasons.stream()
        .map(reason -> "Remedy for " + reason.name() + ": " + reason.remedy())
        .distinct()
        .collect(Collectors.joining(" "));
  }

  @Override
  public String toString() {
    return causes() + " " + remedies();
  }
}
