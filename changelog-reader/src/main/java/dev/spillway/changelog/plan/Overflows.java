package dev.spillway.changelog.plan;

import dev.spillway.arrow.record.DecimalSums;
import dev.spillway.changelog.SourceTable;
import dev.spillway.changelog.TableErrors;
import dev.spillway.changelog.history.History;
import dev.spillway.changelog.history.Position;
import dev.spillway.changelog.schema.SchemaGuard;
import java.util.List;
import java.util.Map;
import org.apache.paimon.Snapshot;
import org.apache.paimon.io.DataFileMeta;
import org.apache.paimon.mergetree.compact.IntervalPartition;
import org.apache.paimon.types.DataField;
import org.apache.paimon.types.DataType;
import org.apache.paimon.types.DecimalType;
import org.jspecify.annotations.Nullable;

/**
 * A total that wrapped around, or showed as null, comes out right once its column is widened. That
 * alters a row without a commit, so a read crosses it only if statistics show that all totals fit.
 */
final class Overflows {
  private final SourceTable table;
  private final SchemaGuard schemas;
  private final Manifests manifests;
  private @Nullable Position proven;

  Overflows(SourceTable table, SchemaGuard schemas, Manifests manifests) {
    this.table = table;
    this.schemas = schemas;
    this.manifests = manifests;
  }

  /** {@code tag} holds the state at the position, if one does. */
  void check(Position position, @Nullable Snapshot tag) {
    if (position.schema() >= table.schema().id()
        || position.snapshot() == 0
        || position.equals(proven)) {
      return;
    }
    Map<Integer, DataField> held = schemas.schema(position.schema()).idToFieldMap();
    for (DataField column : table.schema().fields()) {
      DataType narrow = held.getOrDefault(column.id(), column).type();
      String function = DecimalSums.functionOf(table.store().options(), column.name());
      boolean product = "product".equals(function);
      if ((product || "sum".equals(function))
          && !narrow.equalsIgnoreNullable(column.type())
          && !allFit(tag != null ? tag : stateAt(position), column.id(), narrow, product)) {
        throw TableErrors.mayHaveOverflowed(
            table.name(), column.name(), narrow.toString(), column.type().toString());
      }
    }
    proven = position;
  }

  /** The snapshot, or one with all of its files. */
  private @Nullable Snapshot stateAt(Position position) {
    History history = new History(table);
    Snapshot snapshot = history.find(position.snapshot());
    Snapshot next = snapshot == null ? history.require(position.snapshot() + 1) : null;
    return next != null && next.commitKind() == Snapshot.CommitKind.APPEND ? next : snapshot;
  }

  private boolean allFit(@Nullable Snapshot state, int fieldId, DataType type, boolean product) {
    if (state == null) {
      return false;
    }
    double limit =
        type instanceof DecimalType decimal
            ? Math.pow(10, decimal.getPrecision() - decimal.getScale())
            : Math.pow(2, Byte.SIZE * type.defaultSize() - 1);
    for (List<DataFileMeta> bucket : manifests.withStatistics(state)) {
      for (var section : new IntervalPartition(bucket, table.keyOrder()).partition()) {
        double bound = product ? 1 : 0;
        for (var run : section) {
          double most =
              run.files().stream()
                  .mapToDouble(file -> largest(file, fieldId, type, product))
                  .reduce(0, Math::max);
          bound = product ? bound * Math.max(1, most) : bound + most;
        }
        boolean fits = bound < limit || (section.size() == 1 && !(type instanceof DecimalType));
        if (!fits) {
          return false;
        }
      }
    }
    return true;
  }

  private double largest(DataFileMeta file, int fieldId, DataType type, boolean product) {
    // A retraction divides, and a fraction then makes the product larger.
    boolean divides =
        product && type instanceof DecimalType && file.deleteRowCount().orElse(1L) > 0;
    return divides ? Double.NaN : ValueRange.of(file, fieldId, schemas).magnitude();
  }
}
