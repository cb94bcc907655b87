package dev.spillway.arrow.parquet.format;

import com.github.luben.zstd.ZstdDecompressCtx;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.util.zip.GZIPInputStream;
import org.apache.paimon.shade.io.airlift.compress.lz4.Lz4Decompressor;
import org.apache.paimon.shade.io.airlift.compress.snappy.SnappyDecompressor;
import org.apache.paimon.shade.org.apache.parquet.hadoop.metadata.CompressionCodecName;
import org.jspecify.annotations.Nullable;

/** Decompresses pages from one array into another, with one zstd context for all of them. */
public final class PageDecompressor implements AutoCloseable {
  private @Nullable ZstdDecompressCtx zstd;

  public static boolean knows(CompressionCodecName codec) {
    return codec != CompressionCodecName.BROTLI && codec != CompressionCodecName.LZO;
  }

  /** Fills exactly {@code size} bytes of the target, from {@code at} on. */
  public void decompress(
      CompressionCodecName codec,
      byte[] source,
      int from,
      int length,
      byte[] target,
      int at,
      int size) {
    if (size == 0) {
      return;
    }
    int filled;
    try {
      filled =
          switch (codec) {
            case UNCOMPRESSED -> {
              System.arraycopy(source, from, target, at, Math.min(length, size));
              yield length;
            }
            case ZSTD -> zstd().decompressByteArray(target, at, size, source, from, length);
            case SNAPPY ->
                new SnappyDecompressor().decompress(source, from, length, target, at, size);
            case LZ4_RAW ->
                new Lz4Decompressor().decompress(source, from, length, target, at, size);
            case LZ4 -> framedLz4(source, ByteBuffer.wrap(source, from, length), target, at, size);
            case GZIP -> gzip(new ByteArrayInputStream(source, from, length), target, at, size);
            case BROTLI, LZO -> throw new IOException("No decompressor for " + codec);
          };
    } catch (IOException | RuntimeException e) {
      throw Damage.of("a page cannot be decompressed", e);
    }
    Damage.unless(filled == size, "a page is not of the size that its header gives");
  }

  @Override
  public void close() {
    if (zstd != null) {
      zstd.close();
      zstd = null;
    }
  }

  private ZstdDecompressCtx zstd() {
    if (zstd == null) {
      zstd = new ZstdDecompressCtx();
    }
    return zstd;
  }

  /** Hadoop's framing: blocks that start with their raw size, of pieces that start with theirs. */
  private static int framedLz4(byte[] bytes, ByteBuffer source, byte[] target, int at, int size) {
    int filled = 0;
    while (filled < size) {
      long blockEnd = (long) filled + source.getInt();
      while (filled < blockEnd) {
        int length = source.getInt();
        int from = source.position();
        source.position(from + length);
        filled +=
            new Lz4Decompressor()
                .decompress(bytes, from, length, target, at + filled, size - filled);
      }
    }
    return filled;
  }

  private static int gzip(InputStream source, byte[] target, int at, int size) throws IOException {
    try (InputStream raw = new GZIPInputStream(source, 16 << 10)) {
      return raw.readNBytes(target, at, size);
    }
  }
}
