package dev.spillway.arrow.parquet.write;

import dev.spillway.arrow.bytes.GrowableBytes;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/** What all the encoders of one task share: scratch arrays, and one compression context. */
public final class EncoderScratch implements AutoCloseable {
  private static final long KEPT_BYTES = 8 << 20;

  private final ParquetSettings settings;
  private final RepeatedPages compressor;
  private final GrowableBytes uncompressed = new GrowableBytes();
  private final GrowableBytes compressed = new GrowableBytes();
  private long[] longs = new long[0];
  private int[] ints = new int[0];

  final GrowableBytes values = new GrowableBytes();
  final GrowableBytes page = new GrowableBytes();
  Shredder shredder = new Shredder();

  /** The paths of the columns for which a dictionary is not expected to pay, or last did not. */
  final Set<List<String>> mostlyDistinct = new HashSet<>();

  /** {@code distinctColumns} are those that rarely have a value twice. */
  public EncoderScratch(ParquetSettings settings, List<String> distinctColumns) {
    distinctColumns.forEach(name -> mostlyDistinct.add(List.of(name)));
    this.settings = settings;
    this.compressor = new RepeatedPages(PageCompressor.of(settings, uncompressed, compressed));
  }

  /** The heap that the scratch arrays hold. */
  public long retainedBytes() {
    return arrayBytes()
        + values.capacity()
        + page.capacity()
        + uncompressed.capacity()
        + compressed.capacity();
  }

  /** Frees the scratch arrays, which hold nothing between two calls of an encoder. */
  public void release() {
    releaseArrays();
    List.of(values, page, uncompressed, compressed).forEach(GrowableBytes::release);
  }

  /** Lets go of arrays that a row with a huge list made. */
  void trim() {
    if (arrayBytes() > KEPT_BYTES) {
      releaseArrays();
    }
  }

  ParquetSettings settings() {
    return settings;
  }

  RepeatedPages compressor() {
    return compressor;
  }

  long[] longs(int length) {
    if (longs.length < length) {
      longs = new long[length + length / 2];
    }
    return longs;
  }

  int[] ints(int length) {
    if (ints.length < length) {
      ints = new int[length + length / 2];
    }
    return ints;
  }

  @Override
  public void close() {
    compressor.release();
  }

  private void releaseArrays() {
    longs = new long[0];
    ints = new int[0];
    shredder = new Shredder();
  }

  private long arrayBytes() {
    return 8L * longs.length + 4L * ints.length + shredder.retainedBytes();
  }
}
