package dev.spillway.spark.commit;

import java.util.HashMap;
import java.util.Map;
import org.apache.paimon.CoreOptions;
import org.apache.paimon.schema.SchemaManager;
import org.apache.paimon.schema.TableSchema;
import org.apache.paimon.table.FileStoreTable;

/** Brings a loaded table up to date with the DDL that ran since. */
public final class LatestSchema {
  private LatestSchema() {}

  /**
   * The table with its latest columns and stored options, under the options that the job gave it.
   * Paimon's {@code copyWithLatestSchema} would keep the old value of every option.
   */
  public static FileStoreTable of(FileStoreTable table) {
    SchemaManager schemas = table.schemaManager();
    long id = table.schema().id();
    if (!schemas.schemaExists(id + 1)) {
      return table;
    }
    Map<String, String> given = new HashMap<>(table.options());
    given.entrySet().removeAll(schemas.schema(id).options().entrySet());
    TableSchema latest = schemas.latest().orElseThrow();
    Map<String, String> options = new HashMap<>(latest.options());
    options.putAll(given);
    TableSchema merged = latest.copy(options);
    int buckets = table.schema().numBuckets();
    // ALTER TABLE moves no row. A new count would put keys in other buckets than they are in.
    return table.copy(
        buckets > 0 && latest.numBuckets() > 0 ? withBuckets(merged, buckets) : merged);
  }

  static TableSchema withBuckets(TableSchema schema, int buckets) {
    Map<String, String> options = new HashMap<>(schema.options());
    options.put(CoreOptions.BUCKET.key(), Integer.toString(buckets));
    return schema.copy(options);
  }
}
