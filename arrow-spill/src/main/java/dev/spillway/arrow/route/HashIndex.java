package dev.spillway.arrow.route;

import java.io.FileNotFoundException;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.Serializable;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.function.IntConsumer;
import java.util.function.IntPredicate;
import org.apache.paimon.Snapshot;
import org.apache.paimon.data.BinaryRow;
import org.apache.paimon.fs.Path;
import org.apache.paimon.index.HashIndexFile;
import org.apache.paimon.index.IndexFileMeta;
import org.apache.paimon.index.IndexPathFactory;
import org.apache.paimon.manifest.IndexManifestEntry;
import org.apache.paimon.manifest.IndexManifestEntrySerializer;
import org.apache.paimon.table.FileStoreTable;
import org.jspecify.annotations.Nullable;

/**
 * A table's hash index as of one snapshot. Each bucket has one file, which lists the hashes of its
 * keys as big-endian integers in no order.
 */
final class HashIndex {
  private static final int BLOCK_BYTES = 64 << 10;

  private final FileStoreTable table;
  private final Listing stored;
  private @Nullable Map<BinaryRow, SortedMap<Integer, IndexFileMeta>> listing;

  HashIndex(FileStoreTable table, Listing stored) {
    this.table = table;
    this.stored = stored;
  }

  /** The index's files. Tasks are sent these and not their snapshot, which can expire meanwhile. */
  static final class Listing implements Serializable {
    private static final long serialVersionUID = 1L;

    private final byte[] entries;

    private Listing(byte[] entries) {
      this.entries = entries;
    }

    static Listing of(FileStoreTable table, @Nullable Snapshot snapshot) {
      try {
        return new Listing(
            new IndexManifestEntrySerializer()
                .serializeList(
                    snapshot == null
                        ? List.of()
                        : table
                            .store()
                            .newIndexFileHandler()
                            .scan(snapshot, HashIndexFile.HASH_INDEX)));
      } catch (IOException e) {
        throw new UncheckedIOException(e);
      }
    }

    private List<IndexManifestEntry> entries() {
      try {
        return new IndexManifestEntrySerializer().deserializeList(entries);
      } catch (IOException e) {
        throw new UncheckedIOException(e);
      }
    }
  }

  /** A partition's files, by bucket. */
  SortedMap<Integer, IndexFileMeta> files(BinaryRow partition) {
    return listing().getOrDefault(partition, Collections.emptySortedMap());
  }

  long size() {
    return listing().keySet().stream().mapToLong(this::size).sum();
  }

  long size(BinaryRow partition) {
    return files(partition).values().stream().mapToLong(IndexFileMeta::rowCount).sum();
  }

  long size(BinaryRow partition, int bucket) {
    IndexFileMeta file = files(partition).get(bucket);
    return file == null ? 0 : file.rowCount();
  }

  /** Those of a partition's hashes that are wanted, with their buckets. */
  HashBuckets load(BinaryRow partition, IntPredicate wanted, long expected) {
    HashBuckets hashes = new HashBuckets(expected);
    for (int bucket : files(partition).keySet()) {
      read(
          partition,
          bucket,
          hash -> {
            if (wanted.test(hash)) {
              hashes.put(hash, bucket);
            }
          });
    }
    return hashes;
  }

  /** Writes the file that replaces one of a bucket: its hashes, and then these. */
  IndexFileMeta extend(BinaryRow partition, int bucket, @Nullable IndexFileMeta old, int[] added)
      throws IOException {
    IndexPathFactory paths = paths(partition, bucket);
    Path path = paths.newPath();
    try (OutputStream out = table.fileIO().newOutputStream(path, false)) {
      if (old != null) {
        try (InputStream in = open(paths, old)) {
          checkLength(old, in.transferTo(out));
        }
      }
      ByteBuffer block = ByteBuffer.allocate(BLOCK_BYTES);
      for (int from = 0; from < added.length; from += BLOCK_BYTES / Integer.BYTES) {
        int count = Math.min(BLOCK_BYTES / Integer.BYTES, added.length - from);
        block.asIntBuffer().put(added, from, count);
        out.write(block.array(), 0, count * Integer.BYTES);
      }
    } catch (IOException | RuntimeException failure) {
      table.fileIO().deleteQuietly(path);
      throw failure;
    }
    long count = (old == null ? 0 : old.rowCount()) + added.length;
    return new IndexFileMeta(
        HashIndexFile.HASH_INDEX,
        path.getName(),
        count * Integer.BYTES,
        count,
        null,
        paths.isExternalPath() ? path.toString() : null,
        null);
  }

  void delete(BinaryRow partition, int bucket, IndexFileMeta file) {
    table.fileIO().deleteQuietly(paths(partition, bucket).toPath(file));
  }

  private void read(BinaryRow partition, int bucket, IntConsumer each) {
    IndexFileMeta file = files(partition).get(bucket);
    if (file == null) {
      return;
    }
    byte[] block = new byte[BLOCK_BYTES];
    ByteBuffer hashes = ByteBuffer.wrap(block);
    long total = 0;
    try (InputStream in = open(paths(partition, bucket), file)) {
      for (int length; (length = in.readNBytes(block, 0, block.length)) > 0; total += length) {
        for (int at = 0; at + Integer.BYTES <= length; at += Integer.BYTES) {
          each.accept(hashes.getInt(at));
        }
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    checkLength(file, total);
  }

  private InputStream open(IndexPathFactory paths, IndexFileMeta file) throws IOException {
    try {
      return table.fileIO().newInputStream(paths.toPath(file));
    } catch (FileNotFoundException missing) {
      boolean replaced =
          table.store().newIndexFileHandler().scan(HashIndexFile.HASH_INDEX).stream()
              .noneMatch(entry -> entry.indexFile().equals(file));
      if (replaced) {
        throw RouteErrors.indexExpired(table.fullName());
      }
      throw missing;
    }
  }

  private void checkLength(IndexFileMeta file, long bytes) {
    if (bytes != file.rowCount() * Integer.BYTES) {
      throw RouteErrors.damagedIndex(table.fullName(), file, bytes);
    }
  }

  private IndexPathFactory paths(BinaryRow partition, int bucket) {
    return table.store().pathFactory().indexFileFactory(partition, bucket);
  }

  private Map<BinaryRow, SortedMap<Integer, IndexFileMeta>> listing() {
    if (listing == null) {
      Map<BinaryRow, SortedMap<Integer, IndexFileMeta>> files = new HashMap<>();
      for (IndexManifestEntry entry : stored.entries()) {
        files
            .computeIfAbsent(entry.partition(), partition -> new TreeMap<>())
            .put(entry.bucket(), entry.indexFile());
      }
      listing = files;
    }
    return listing;
  }
}
