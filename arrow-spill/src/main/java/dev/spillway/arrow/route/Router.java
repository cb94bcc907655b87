package dev.spillway.arrow.route;

import dev.spillway.arrow.column.FixedColumn;
import java.util.Arrays;
import java.util.Optional;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.paimon.CoreOptions;
import org.apache.paimon.bucket.BucketFunction;
import org.apache.paimon.data.BinaryRow;
import org.apache.paimon.schema.TableSchema;
import org.apache.paimon.table.FileStoreTable;
import org.apache.paimon.table.sink.ChannelComputer;
import org.jspecify.annotations.Nullable;

/** Checks a write's input and gives each row its slot. */
public final class Router {
  private final FileStoreTable table;
  private final BucketSource buckets;
  private final RoutedRows rows;
  private final RowChecks checks;
  private final @Nullable Partitions partitions;
  private final BucketOfRow bucketOfRow;
  private final HashIndex index;
  private final @Nullable IndexLookup lookup;

  private interface BucketOfRow {
    int get(int row, int partitionId);
  }

  public Router(
      FileStoreTable table, BucketSource buckets, RoutedRows rows, BufferAllocator allocator) {
    DynamicBuckets dynamic = buckets instanceof DynamicBuckets it ? it : null;
    this.table = table;
    this.buckets = buckets;
    this.rows = rows;
    this.checks = new RowChecks(table, allocator);
    // Rows that wait for their key's place must keep their order, whatever their partitions.
    this.partitions =
        table.partitionKeys().isEmpty() || buckets instanceof KeyBuckets
            ? null
            : new Partitions(table.rowType(), table.partitionKeys(), rows.slots());
    this.index =
        new HashIndex(table, dynamic == null ? HashIndex.Listing.of(table, null) : dynamic.index());
    this.lookup = dynamic == null ? null : new IndexLookup(table, dynamic, index);
    if (dynamic != null) {
      this.bucketOfRow = byHash(table.schema(), dynamic, rows);
    } else if (buckets instanceof KeyBuckets shares) {
      KeyRows keys = new KeyRows(table.rowType(), table.primaryKeys());
      this.bucketOfRow =
          (row, partitionId) ->
              Slot.waitingFor(shares.shareOf(keys.at(rows.input(), row).hashCode()));
    } else if (buckets instanceof BucketSource.Counted) {
      this.bucketOfRow = byFunction(table, rows);
    } else {
      this.bucketOfRow = (row, partitionId) -> 0;
    }
  }

  /** Routes the input. Under dynamic buckets, its rows then wait for {@link #lookUp}. */
  public void route() {
    checks.apply(rows);
    Slots slots = rows.slots();
    int size = rows.size();
    int[] ids = rows.markRouted();
    if (partitions == null) {
      Arrays.fill(ids, 0, size, slots.partitionId(BinaryRow.EMPTY_ROW));
    } else {
      partitions.assign(rows.input(), ids);
    }
    if (partitions == null && buckets instanceof BucketSource.None && size > 0) {
      Arrays.fill(ids, 0, size, slots.idOf(ids[0], 0));
    } else {
      for (int row = 0; row < size; row++) {
        ids[row] = slots.idOf(ids[row], bucketOfRow.get(row, ids[row]));
      }
    }
    checks.markIgnored(rows);
  }

  /**
   * Finds the dynamic buckets of known keys. New keys then wait for {@link NewKeys}.
   *
   * @param last whether these are the task's last rows
   */
  public void lookUp(boolean last) {
    if (lookup != null) {
      lookup.apply(rows, last);
    }
  }

  /** What assigns this task's new keys, if the table has dynamic buckets. */
  public Optional<NewKeys> newKeys() {
    return buckets instanceof DynamicBuckets dynamic
        ? Optional.of(new NewKeys(table, dynamic, index))
        : Optional.empty();
  }

  /** The task that writes a slot. A partition's buckets go to consecutive tasks. */
  public int writerOf(Slot slot, int tasks) {
    int place = slot.bucket();
    if (slot.isWaiting()) {
      place = slot.awaited();
    } else if (buckets instanceof DynamicBuckets dynamic && takesNewKeys(slot)) {
      place = dynamic.assignerOfBucket(slot.bucket());
    }
    return ChannelComputer.select(slot.partition(), place, tasks);
  }

  public long retainedBytes() {
    return lookup == null ? 0 : lookup.retainedBytes();
  }

  /** Drops what it holds of the hash index, which it can read again. */
  public void release() {
    if (lookup != null) {
      lookup.release();
    }
  }

  private boolean takesNewKeys(Slot slot) {
    CoreOptions options = table.coreOptions();
    return options.dynamicBucketMaxBuckets() != -1
        || index.size(slot.partition(), slot.bucket()) < options.dynamicBucketTargetRowNum();
  }

  private static BucketOfRow byFunction(FileStoreTable table, RoutedRows rows) {
    TableSchema schema = table.schema();
    KeyRows keys = new KeyRows(schema.logicalRowType(), schema.bucketKeys());
    var function = BucketFunction.create(table.coreOptions(), schema.logicalBucketKeyType());
    return (row, partitionId) ->
        function.bucket(keys.at(rows.input(), row), rows.slots().bucketCount(partitionId));
  }

  private static BucketOfRow byHash(TableSchema schema, DynamicBuckets buckets, RoutedRows rows) {
    KeyRows keys = new KeyRows(schema.logicalRowType(), schema.trimmedPrimaryKeys());
    FixedColumn hashes = rows.hashes();
    return (row, partitionId) -> {
      int hash = keys.at(rows.input(), row).hashCode();
      hashes.appendInt(hash);
      return Slot.waitingFor(buckets.shareOf(hash));
    };
  }
}
