package dev.spillway.arrow.route;

import dev.spillway.arrow.column.Batch;
import dev.spillway.arrow.column.FixedColumn;
import dev.spillway.arrow.column.KeyProjection;
import org.apache.paimon.CoreOptions;
import org.apache.paimon.bucket.BucketFunction;
import org.apache.paimon.data.BinaryRow;
import org.apache.paimon.schema.TableSchema;
import org.apache.paimon.types.DataTypeRoot;
import org.apache.paimon.types.RowType;

/** Gives rows their buckets, with Paimon's own bucket function. */
final class Buckets {
  private final int count;
  private final BucketFunction function;
  private final KeyProjection projection;
  // A lone INT or BIGINT key, the usual kind, is set in place instead of being projected.
  private final int numberColumn;
  private final BinaryRow numberKey = BinaryRow.singleColumn(0);

  Buckets(TableSchema schema, CoreOptions options) {
    RowType keyType = schema.logicalBucketKeyType();
    this.count = options.bucket();
    this.function = BucketFunction.create(options, keyType);
    this.projection = new KeyProjection(schema.logicalRowType(), schema.bucketKeys());
    boolean isNumber =
        keyType.getFieldCount() == 1
            && keyType.getTypeAt(0).isAnyOf(DataTypeRoot.INTEGER, DataTypeRoot.BIGINT);
    this.numberColumn = isNumber ? schema.fieldNames().indexOf(schema.bucketKeys().get(0)) : -1;
  }

  void assign(Batch batch, int[] buckets) {
    int rows = batch.rows();
    if (numberColumn < 0 || batch.column(numberColumn).hasNulls()) {
      for (int row = 0; row < rows; row++) {
        buckets[row] = function.bucket(projection.apply(batch, row), count);
      }
      return;
    }
    FixedColumn keys = (FixedColumn) batch.column(numberColumn);
    for (int row = 0; row < rows; row++) {
      if (keys.width() == Long.BYTES) {
        numberKey.setLong(0, keys.longAt(row));
      } else {
        numberKey.setInt(0, keys.intAt(row));
      }
      buckets[row] = function.bucket(numberKey, count);
    }
  }
}
