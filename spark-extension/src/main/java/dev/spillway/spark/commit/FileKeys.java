package dev.spillway.spark.commit;

import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Predicate;
import org.apache.paimon.KeyValue;
import org.apache.paimon.KeyValueFileStore;
import org.apache.paimon.data.BinaryRow;
import org.apache.paimon.data.InternalRow;
import org.apache.paimon.data.serializer.InternalRowSerializer;
import org.apache.paimon.io.KeyValueFileReaderFactory;
import org.apache.paimon.manifest.ManifestEntry;
import org.apache.paimon.utils.CloseableIterator;
import org.apache.paimon.utils.ExceptionUtils;

/** Compares the keys of a primary-key table's files, on the driver. */
final class FileKeys {
  /** The heap holds the smaller side. Beyond this, ranges that meet count as shared keys. */
  private static final long MOST_HELD_KEYS = 500_000;

  private final Comparator<InternalRow> order;
  private final KeyValueFileReaderFactory.Builder readers;

  FileKeys(KeyValueFileStore store) {
    this.order = store.newKeyComparator();
    this.readers = store.newReaderFactoryBuilder().copyWithoutValue();
  }

  boolean rangesMeet(ManifestEntry one, ManifestEntry other) {
    return order.compare(one.minKey(), other.maxKey()) <= 0
        && order.compare(other.minKey(), one.maxKey()) <= 0;
  }

  boolean areShared(List<ManifestEntry> ours, List<ManifestEntry> theirs) {
    List<ManifestEntry> one = meeting(ours, theirs);
    List<ManifestEntry> other = meeting(theirs, one);
    List<ManifestEntry> held = rows(one) <= rows(other) ? one : other;
    if (rows(held) > MOST_HELD_KEYS) {
      return true;
    }
    Set<BinaryRow> keys = new HashSet<>();
    anyKey(
        held,
        key -> {
          keys.add(key.copy());
          return false;
        });
    return anyKey(rows(one) <= rows(other) ? other : one, keys::contains);
  }

  private List<ManifestEntry> meeting(List<ManifestEntry> files, List<ManifestEntry> others) {
    return files.stream()
        .filter(file -> file.bucket() >= 0)
        .filter(file -> others.stream().anyMatch(it -> it.bucket() >= 0 && rangesMeet(file, it)))
        .toList();
  }

  @SuppressWarnings("try") // Paimon's close() declares Exception.
  boolean anyKey(List<ManifestEntry> files, Predicate<BinaryRow> test) {
    var serializer = new InternalRowSerializer(readers.keyType());
    for (ManifestEntry file : files) {
      try (CloseableIterator<KeyValue> records =
          readers
              .buildWithoutDeletionVector(file.partition(), file.bucket())
              .createRecordReader(file.file())
              .toCloseableIterator()) {
        while (records.hasNext()) {
          if (test.test(serializer.toBinaryRow(records.next().key()))) {
            return true;
          }
        }
      } catch (Exception e) {
        ExceptionUtils.rethrow(e);
      }
    }
    return false;
  }

  private static long rows(List<ManifestEntry> files) {
    return files.stream().mapToLong(ManifestEntry::rowCount).sum();
  }
}
