package dev.spillway.spark.write;

import dev.spillway.arrow.support.Fallback;
import java.util.List;
import java.util.stream.Collectors;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The decision to leave a write to stock Paimon. */
public record StockWrite(String table, List<Fallback> reasons) implements WriterChoice {
  private static final Logger LOG = LoggerFactory.getLogger(StockWrite.class);

  @Override
  public void announce() {
    if (reasons.get(0).reason() == Fallback.Reason.ROW_LEVEL_COMMAND) {
      LOG.info("Stock Paimon writes to {}", this);
    } else {
      LOG.warn("Stock Paimon writes to {}", this);
    }
  }

  @Override
  public String toString() {
    return reasons.stream()
        .map(Fallback::toString)
        .collect(Collectors.joining("; ", table + " (", ")"));
  }
}
