package dev.spillway.changelog;

import java.io.Serializable;
import java.util.Comparator;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import org.apache.paimon.CoreOptions;
import org.apache.paimon.FileStore;
import org.apache.paimon.KeyValueFileStore;
import org.apache.paimon.data.InternalRow;
import org.apache.paimon.schema.TableSchema;
import org.apache.paimon.table.FileStoreTable;

/**
 * A table that has passed every check, fixed at the schema that was the latest when the read was
 * defined. Both sides of every change are read with that schema.
 */
public record SourceTable(FileStoreTable paimon, ChangeOptions options, String name)
    implements Serializable {

  /** Checks {@code loaded}, which may be stale or have travelled in time, and refreshes it. */
  public static SourceTable open(FileStoreTable loaded, Map<String, String> readOptions) {
    String name = loaded.fullName();
    SupportedTables.check(name, loaded.schema());
    FileStoreTable current = withLatestSchema(loaded, readOptions);
    ChangeOptions options = new ChangeOptions(current.options());
    options.validate();
    SupportedTables.check(name, current.schema());
    return new SourceTable(current, options, name);
  }

  public FileStore<?> store() {
    return paimon.store();
  }

  /** Whether the table has a primary key. */
  public boolean keyed() {
    return !schema().primaryKeys().isEmpty();
  }

  /** Whether the primary key omits a partition column, so that an upsert can move a key. */
  public boolean crossPartition() {
    return schema().crossPartitionUpdate();
  }

  /** The order of the keys in a data file. An append table has none. */
  public Comparator<InternalRow> keyOrder() {
    return ((KeyValueFileStore) store()).newKeyComparator();
  }

  public TableSchema schema() {
    return paimon.schema();
  }

  /** A schema as it is stored, without the options of this read or session. */
  public TableSchema storedSchema(long id) {
    return paimon.schemaManager().schema(id);
  }

  private static FileStoreTable withLatestSchema(
      FileStoreTable loaded, Map<String, String> readOptions) {
    Map<String, String> overrides = new HashMap<>(loaded.options());
    loaded.schemaManager().schema(loaded.schema().id()).options().forEach(overrides::remove);
    overrides.keySet().removeAll(readOptions.keySet());
    overrides.putAll(new ChangeOptions(readOptions).asMap());
    overrides.put(CoreOptions.PATH.key(), loaded.location().toString());
    // The overrides may name a branch, which has schemas of its own.
    TableSchema latest =
        loaded
            .copy(overridden(loaded.schema(), overrides))
            .schemaManager()
            .latest()
            .orElseThrow(
                () ->
                    ChangeErrors.unsupported(
                        loaded.fullName(),
                        "the table or its branch has no schema",
                        "Check the path and the 'branch' option."));
    Map<String, String> options = new HashMap<>(overridden(latest, overrides).options());
    Set<String> overruled =
        RangeOptions.overruled(new ChangeOptions(readOptions), new ChangeOptions(options));
    options.keySet().removeIf(key -> overruled.contains(ChangeOptions.normalize(key)));
    return loaded.copy(latest.copy(options));
  }

  private static TableSchema overridden(TableSchema schema, Map<String, String> overrides) {
    Map<String, String> options = new HashMap<>(schema.options());
    options.keySet().removeIf(key -> overrides.containsKey(ChangeOptions.normalize(key)));
    options.putAll(overrides);
    return schema.copy(options);
  }
}
