package dev.spillway.arrow.parquet.write;

import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.apache.paimon.shade.org.apache.parquet.bytes.BytesInput;
import org.apache.paimon.shade.org.apache.parquet.compression.CompressionCodecFactory.BytesInputCompressor;
import org.apache.paimon.shade.org.apache.parquet.hadoop.metadata.CompressionCodecName;

/**
 * Compresses a page once if it comes twice. A primary-key table's file has each key column again
 * among its values, and the two then end their pages together. Only the bytes decide, since a merge
 * function may leave the second copy null.
 */
final class RepeatedPages implements BytesInputCompressor {
  private final BytesInputCompressor codec;
  private final List<Page> kept = new ArrayList<>();
  private boolean keeping;

  @SuppressWarnings("ArrayRecordComponent") // Never compared as a record.
  private record Page(byte[] raw, byte[] compressed) {}

  RepeatedPages(BytesInputCompressor codec) {
    this.codec = codec;
  }

  /** Whether the next pages are likely to come again before {@link #forget}. */
  void expectAgain(boolean likely) {
    keeping = likely;
  }

  void forget() {
    kept.clear();
  }

  @Override
  public BytesInput compress(BytesInput page) throws IOException {
    for (Page earlier : kept) {
      if (earlier.raw().length == page.size() && Arrays.equals(earlier.raw(), copy(page))) {
        return BytesInput.from(earlier.compressed());
      }
    }
    BytesInput compressed = codec.compress(page);
    if (keeping) {
      kept.add(new Page(copy(page), copy(compressed)));
    }
    return compressed;
  }

  @Override
  public CompressionCodecName getCodecName() {
    return codec.getCodecName();
  }

  @Override
  public void release() {
    codec.release();
  }

  private static byte[] copy(BytesInput bytes) throws IOException {
    return bytes.toInputStream().readNBytes((int) bytes.size());
  }
}
