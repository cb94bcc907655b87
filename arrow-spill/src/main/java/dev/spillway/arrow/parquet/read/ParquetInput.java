package dev.spillway.arrow.parquet.read;

import dev.spillway.SpillwayException;
import dev.spillway.arrow.bytes.GrowableBytes;
import dev.spillway.arrow.parquet.format.Damage;
import dev.spillway.arrow.parquet.format.PageDecompressor;
import java.io.Closeable;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.paimon.fs.FileIO;
import org.apache.paimon.fs.Path;
import org.apache.paimon.shade.org.apache.parquet.column.values.bloomfilter.BlockSplitBloomFilter;
import org.apache.paimon.shade.org.apache.parquet.column.values.bloomfilter.BloomFilter;
import org.apache.paimon.shade.org.apache.parquet.format.BloomFilterHeader;
import org.apache.paimon.shade.org.apache.parquet.format.FileMetaData;
import org.apache.paimon.shade.org.apache.parquet.format.converter.ParquetMetadataConverter;
import org.apache.paimon.shade.org.apache.parquet.hadoop.metadata.ColumnChunkMetaData;
import org.apache.paimon.shade.org.apache.parquet.hadoop.metadata.ParquetMetadata;
import org.apache.paimon.shade.org.apache.parquet.internal.hadoop.metadata.IndexReference;
import org.apache.paimon.shade.org.apache.parquet.io.ParquetDecodingException;
import org.apache.paimon.shade.parquet.org.apache.thrift.TBase;
import org.jspecify.annotations.Nullable;

/** An open Parquet file: its footer, its indexes, and buffers for its column chunks. */
final class ParquetInput implements Closeable {
  private static final int PLAIN_MAGIC = 0x31524150;
  private static final int ENCRYPTED_MAGIC = 0x45524150;
  private static final int TRAILER_BYTES = 8;
  private static final int BUFFER_BYTES = 32 << 20;
  private static final int LARGEST_READ = 4 << 20;
  private static final int LARGEST_SWEEP = 256 << 20;
  private static final int SWEEP_READ = 8 << 20;
  // A file stream copies through native memory of each call's size, which should stay in the cache.
  private static final int SLICE = 256 << 10;
  private static final int SMALL_CHUNK = 256 << 10;
  // Old versions of parquet-java left a dictionary's page header out of the chunk's size.
  private static final int UNCOUNTED_HEADER = 100;

  final PageDecompressor decompressor = new PageDecompressor();
  private final Path path;
  private final long size;
  private final ReadAhead.Source source;
  private final ReadAhead tail;
  private final ReadAhead indexes;
  private final List<ReadAhead> chunkBuffers = new ArrayList<>();

  ParquetInput(FileIO fileIO, Path path, long size) throws IOException {
    this.path = path;
    this.size = size;
    // An object store's client may ask for no more than each call does.
    int slice = fileIO.isObjectStore() ? Integer.MAX_VALUE : SLICE;
    this.source = new ReadAhead.Source(fileIO.newInputStream(path), slice);
    this.tail = new ReadAhead(source, Math.max(0, size - ReadAhead.SMALLEST_READ), size, 0, true);
    this.indexes = new ReadAhead(source, 0, size, SMALL_CHUNK, false);
  }

  /** Null if it is encrypted. */
  @Nullable ParquetMetadata footer() throws IOException {
    long footerEnd = size - TRAILER_BYTES;
    int at = tail.load(footerEnd, TRAILER_BYTES);
    int length = GrowableBytes.intAt(tail.array(), at);
    int magic = GrowableBytes.intAt(tail.array(), at + Integer.BYTES);
    if (magic == ENCRYPTED_MAGIC) {
      return null;
    }
    Damage.unless(magic == PLAIN_MAGIC, "it does not end as a Parquet file does");
    FileMetaData stored = metadata(footerEnd - length, footerEnd, new FileMetaData());
    try {
      return new ParquetMetadataConverter().fromParquetMetadata(stored);
    } catch (IOException | RuntimeException e) {
      throw Damage.of("its footer makes no sense", e);
    }
  }

  <T extends TBase<?, ?>> @Nullable T index(@Nullable IndexReference place, T empty)
      throws IOException {
    return place == null
        ? null
        : metadata(place.getOffset(), place.getOffset() + place.getLength(), empty);
  }

  /** Null unless the chunk has one of the only kind that Parquet defines so far. */
  @Nullable BloomFilter bloomFilter(ColumnChunkMetaData chunk) throws IOException {
    if (chunk.getBloomFilterOffset() <= 0) {
      return null;
    }
    BloomFilterHeader header =
        indexes.struct(chunk.getBloomFilterOffset(), size, new BloomFilterHeader());
    if (!header.algorithm.isSetBLOCK()
        || !header.hash.isSetXXHASH()
        || !header.compression.isSetUNCOMPRESSED()) {
      return null;
    }
    int length = header.numBytes;
    Damage.unless(length >= BlockSplitBloomFilter.LOWER_BOUND_BYTES, "a Bloom filter is empty");
    int at = indexes.load(indexes.structEnd(), length);
    return new BlockSplitBloomFilter(Arrays.copyOfRange(indexes.array(), at, at + length));
  }

  /**
   * A buffer for each of one row group's chunks. Small neighbours share one, and so one request.
   */
  Map<ColumnChunkMetaData, ReadAhead> buffersFor(List<ColumnChunkMetaData> chunks) {
    List<ColumnChunkMetaData> sorted = new ArrayList<>(chunks);
    sorted.sort(Comparator.comparingLong(ColumnChunkMetaData::getStartingPos));
    int largestRead =
        Math.max(SMALL_CHUNK, Math.min(LARGEST_READ, BUFFER_BYTES / Math.max(1, chunks.size())));
    Map<ColumnChunkMetaData, ReadAhead> buffers = new HashMap<>();
    chunkBuffers.clear();
    for (int first = 0, next = 0; first < sorted.size(); first = next) {
      long start = sorted.get(first).getStartingPos();
      long end = endOf(sorted.get(next++));
      boolean small = end - start <= SMALL_CHUNK;
      while (small && next < sorted.size() && joins(sorted.get(next), start, end)) {
        end = Math.max(end, endOf(sorted.get(next++)));
      }
      ReadAhead buffer = tail;
      if (!tail.holds(start, end)) {
        buffer = new ReadAhead(source, start, end, largestRead, small);
        chunkBuffers.add(buffer);
      }
      for (ColumnChunkMetaData chunk : sorted.subList(first, next)) {
        buffers.put(chunk, buffer);
      }
    }
    return buffers;
  }

  /** Fills the last {@link #buffersFor} in the file's order, so that neighbours share requests. */
  void sweep() throws IOException {
    if (chunkBuffers.stream().mapToLong(it -> it.end - it.start).sum() > LARGEST_SWEEP) {
      return;
    }
    for (int first = 0, next = 0; first < chunkBuffers.size(); first = next) {
      long end = chunkBuffers.get(next++).end;
      while (next < chunkBuffers.size() && chunkBuffers.get(next).start <= end) {
        end = Math.max(end, chunkBuffers.get(next++).end);
      }
      var neighbours = new ReadAhead(source, chunkBuffers.get(first).start, end, SWEEP_READ, false);
      for (ReadAhead buffer : chunkBuffers.subList(first, next)) {
        buffer.copyFrom(neighbours);
      }
    }
  }

  /** Where the chunk's last page ends at the latest. */
  long endOf(ColumnChunkMetaData chunk) {
    long start = chunk.getStartingPos();
    Damage.unless(
        start > 0 && chunk.getTotalSize() >= 0 && chunk.getTotalSize() <= size - start,
        "a column chunk lies outside it");
    return Math.min(size, start + chunk.getTotalSize() + UNCOUNTED_HEADER);
  }

  long retainedBytes() {
    long bytes = tail.retainedBytes() + indexes.retainedBytes();
    for (ReadAhead buffer : chunkBuffers) {
      bytes += buffer.retainedBytes();
    }
    return bytes;
  }

  SpillwayException damaged(ParquetDecodingException cause) {
    return new SpillwayException(
        "Cannot read the data file %s: %s. The file is damaged. Restore it from a backup, or read a snapshot that does not have it."
            .formatted(path, cause.getMessage()),
        cause);
  }

  @Override
  public void close() throws IOException {
    decompressor.close();
    source.stream().close();
  }

  private boolean joins(ColumnChunkMetaData chunk, long start, long end) {
    return chunk.getTotalSize() <= SMALL_CHUNK
        && chunk.getStartingPos() - end <= ReadAhead.SMALLEST_READ
        && endOf(chunk) - start <= LARGEST_READ;
  }

  private <T extends TBase<?, ?>> T metadata(long from, long to, T empty) throws IOException {
    return (tail.holds(from, to) ? tail : indexes).struct(from, to, empty);
  }
}
