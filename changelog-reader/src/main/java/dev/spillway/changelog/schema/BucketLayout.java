package dev.spillway.changelog.schema;

import java.util.List;
import org.apache.paimon.CoreOptions;
import org.apache.paimon.schema.TableSchema;
import org.apache.paimon.types.DataField;

/** All that decides a row's bucket, besides their count. {@code REPLACE TABLE} can change it. */
public record BucketLayout(List<Integer> keyFieldIds, CoreOptions.BucketFunctionType function) {
  static BucketLayout of(TableSchema schema) {
    return new BucketLayout(
        schema.logicalBucketKeyType().getFields().stream().map(DataField::id).toList(),
        new CoreOptions(schema.options()).bucketFunctionType());
  }
}
