package dev.spillway.arrow.spill;

import com.github.luben.zstd.ZstdCompressCtx;
import com.github.luben.zstd.ZstdDecompressCtx;
import java.util.Locale;
import java.util.Objects;
import net.jpountz.lz4.LZ4Compressor;
import net.jpountz.lz4.LZ4Factory;
import net.jpountz.lz4.LZ4SafeDecompressor;
import org.apache.paimon.compression.BlockCompressionFactory;
import org.apache.paimon.compression.BlockCompressionType;
import org.apache.paimon.compression.BlockCompressor;
import org.apache.paimon.compression.BlockDecompressor;
import org.apache.paimon.compression.CompressOptions;
import org.slf4j.LoggerFactory;

/** Compresses one block at a time. Both methods return the length that they wrote. */
sealed interface BlockCodec extends AutoCloseable {
  /** The target has room from {@code at} for any block's compressed form. */
  int compress(byte[] block, int length, byte[] target, int at);

  int decompress(byte[] stored, int length, byte[] block);

  @Override
  default void close() {}

  static BlockCodec of(CompressOptions options) {
    return switch (options.compress().trim().toLowerCase(Locale.ROOT)) {
      case "zstd" -> new Zstd(options.zstdLevel());
      case "lz4" ->
          new Lz4(
              LZ4Factory.fastestInstance().fastCompressor(),
              LZ4Factory.fastestInstance().safeDecompressor());
      case "lzo" -> {
        BlockCompressionFactory lzo =
            Objects.requireNonNull(BlockCompressionFactory.create(BlockCompressionType.LZO));
        yield new Lzo(lzo.getCompressor(), lzo.getDecompressor());
      }
      case "none" -> new None();
      default -> {
        // Paimon's own writer takes any name until it spills, and we may spill where it does not.
        LoggerFactory.getLogger(BlockCodec.class)
            .warn(
                "spill-compression is '{}', which is none of zstd, lz4, lzo and none. Spills use zstd.",
                options.compress());
        yield new Zstd(options.zstdLevel());
      }
    };
  }

  /** zstd-jni, with its contexts reused. */
  record Zstd(ZstdCompressCtx compressor, ZstdDecompressCtx decompressor) implements BlockCodec {
    Zstd(int level) {
      this(new ZstdCompressCtx().setLevel(level), new ZstdDecompressCtx());
    }

    @Override
    public int compress(byte[] block, int length, byte[] target, int at) {
      return compressor.compressByteArray(target, at, target.length - at, block, 0, length);
    }

    @Override
    public int decompress(byte[] stored, int length, byte[] block) {
      return decompressor.decompressByteArray(block, 0, block.length, stored, 0, length);
    }

    @Override
    public void close() {
      compressor.close();
      decompressor.close();
    }
  }

  /** lz4-java, with the decompressor that checks its bounds. */
  record Lz4(LZ4Compressor compressor, LZ4SafeDecompressor decompressor) implements BlockCodec {
    @Override
    public int compress(byte[] block, int length, byte[] target, int at) {
      return compressor.compress(block, 0, length, target, at);
    }

    @Override
    public int decompress(byte[] stored, int length, byte[] block) {
      return decompressor.decompress(stored, 0, length, block, 0);
    }
  }

  /** Paimon's LZO. */
  record Lzo(BlockCompressor compressor, BlockDecompressor decompressor) implements BlockCodec {
    @Override
    public int compress(byte[] block, int length, byte[] target, int at) {
      return compressor.compress(block, 0, length, target, at);
    }

    @Override
    public int decompress(byte[] stored, int length, byte[] block) {
      return decompressor.decompress(stored, 0, length, block, 0);
    }
  }

  /** Blocks as they are. */
  record None() implements BlockCodec {
    @Override
    public int compress(byte[] block, int length, byte[] target, int at) {
      System.arraycopy(block, 0, target, at, length);
      return length;
    }

    @Override
    public int decompress(byte[] stored, int length, byte[] block) {
      System.arraycopy(stored, 0, block, 0, length);
      return length;
    }
  }
}
