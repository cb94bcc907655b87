package dev.spillway.spark.changes;

import dev.spillway.arrow.column.PhysicalType;
import dev.spillway.arrow.merge.ChangeBatch;
import dev.spillway.changelog.diff.ChangeReader;
import dev.spillway.spark.vector.SparkBatches;
import java.io.IOException;
import org.apache.paimon.spark.util.OptionUtils;
import org.apache.paimon.types.RowType;
import org.apache.spark.sql.vectorized.ColumnarBatch;
import org.jspecify.annotations.Nullable;

/** Presents a reader's changes as column batches, which are views of the reader's own. */
final class ChangeBatches implements ChangeOutput<ColumnarBatch> {
  private final ChangeReader reader;
  private final SparkBatches values;
  private final DescriptionVectors descriptions;

  ChangeBatches(ChangeSource source, ChangeReader reader) {
    this.reader = reader;
    this.values = new SparkBatches((RowType) PhysicalType.heldAs(source.rowType()));
    this.descriptions = new DescriptionVectors(source.layout());
  }

  static boolean supports(ChangeLayout layout) {
    return layout != ChangeLayout.BINLOG && !OptionUtils.legacyTimestampMappingEnabled();
  }

  @Override
  public @Nullable ColumnarBatch next() throws IOException {
    ChangeBatch changes = reader.next();
    return changes == null
        ? null
        : descriptions.around(values.of(changes.values()), changes, reader.step());
  }
}
