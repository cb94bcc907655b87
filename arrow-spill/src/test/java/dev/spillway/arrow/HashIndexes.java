package dev.spillway.arrow;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import org.apache.paimon.data.BinaryRow;
import org.apache.paimon.index.HashIndexFile;
import org.apache.paimon.index.IndexFileHandler;
import org.apache.paimon.manifest.IndexManifestEntry;
import org.apache.paimon.table.FileStoreTable;
import org.apache.paimon.table.sink.RowPartitionKeyExtractor;
import org.apache.paimon.table.source.DataSplit;

/** The hash index of a table with dynamic buckets, as Paimon's own code reads it. */
public final class HashIndexes {
  private HashIndexes() {}

  /** How many hashes each bucket has, over all partitions. */
  public static Map<Integer, Long> sizes(FileStoreTable table) {
    Map<Integer, Long> sizes = new TreeMap<>();
    for (IndexManifestEntry entry :
        table.store().newIndexFileHandler().scan(HashIndexFile.HASH_INDEX)) {
      sizes.merge(entry.bucket(), entry.indexFile().rowCount(), Long::sum);
    }
    return sizes;
  }

  /** A hash is in one bucket of its partition, and each stored key, deleted or not, is in that. */
  public static void assertSound(FileStoreTable table) {
    try {
      Map<BinaryRow, Map<Integer, Integer>> index = read(table);
      var keys = new RowPartitionKeyExtractor(table.schema());
      for (DataSplit split : table.newSnapshotReader().read().dataSplits()) {
        Map<Integer, Integer> buckets = index.getOrDefault(split.partition(), Map.of());
        Set<Integer> indexed = new HashSet<>();
        table
            .newRead()
            .forceKeepDelete()
            .createReader(split)
            .forEachRemaining(
                row -> indexed.add(buckets.get(keys.trimmedPrimaryKey(row).hashCode())));
        assertThat(indexed).as("indexed buckets of a bucket's keys").isSubsetOf(split.bucket());
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private static Map<BinaryRow, Map<Integer, Integer>> read(FileStoreTable table)
      throws IOException {
    IndexFileHandler handler = table.store().newIndexFileHandler();
    Map<BinaryRow, Map<Integer, Integer>> index = new HashMap<>();
    for (IndexManifestEntry entry : handler.scan(HashIndexFile.HASH_INDEX)) {
      var buckets = index.computeIfAbsent(entry.partition(), partition -> new HashMap<>());
      long expected = buckets.size() + entry.indexFile().rowCount();
      handler
          .hashIndex(entry.partition(), entry.bucket())
          .readList(entry.indexFile())
          .forEach(hash -> buckets.put(hash, entry.bucket()));
      assertThat((long) buckets.size()).as("distinct hashes").isEqualTo(expected);
      assertThat(table.fileIO().getFileSize(handler.filePath(entry)))
          .isEqualTo(entry.indexFile().fileSize());
    }
    return index;
  }
}
