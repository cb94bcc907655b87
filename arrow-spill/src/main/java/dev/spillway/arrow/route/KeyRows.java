package dev.spillway.arrow.route;

import dev.spillway.arrow.column.Batch;
import dev.spillway.arrow.column.FixedColumn;
import dev.spillway.arrow.column.KeyProjection;
import java.util.List;
import org.apache.paimon.data.BinaryRow;
import org.apache.paimon.types.DataTypeRoot;
import org.apache.paimon.types.RowType;

/** A batch's keys as the binary rows that Paimon hashes. */
public final class KeyRows {
  private final KeyProjection projection;
  // A lone INT or BIGINT key, the usual kind, is set in place instead of being projected.
  private final int numberColumn;
  private final BinaryRow number = BinaryRow.singleColumn(0);

  public KeyRows(RowType type, List<String> keys) {
    this.projection = new KeyProjection(type, keys);
    boolean isNumber =
        keys.size() == 1
            && type.getField(keys.get(0)).type().isAnyOf(DataTypeRoot.INTEGER, DataTypeRoot.BIGINT);
    this.numberColumn = isNumber ? type.getFieldIndex(keys.get(0)) : -1;
  }

  /** The result is reused by the next call. */
  public BinaryRow at(Batch batch, int row) {
    if (numberColumn < 0 || batch.column(numberColumn).isNull(row)) {
      return projection.apply(batch, row);
    }
    FixedColumn keys = (FixedColumn) batch.column(numberColumn);
    if (keys.width() == Long.BYTES) {
      number.setLong(0, keys.longAt(row));
    } else {
      number.setInt(0, keys.intAt(row));
    }
    return number;
  }
}
