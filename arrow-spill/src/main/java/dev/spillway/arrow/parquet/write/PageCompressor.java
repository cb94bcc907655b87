package dev.spillway.arrow.parquet.write;

import com.github.luben.zstd.Zstd;
import com.github.luben.zstd.ZstdCompressCtx;
import dev.spillway.arrow.bytes.GrowableBytes;
import java.io.IOException;
import org.apache.hadoop.conf.Configuration;
import org.apache.paimon.shade.org.apache.parquet.bytes.BytesInput;
import org.apache.paimon.shade.org.apache.parquet.compression.CompressionCodecFactory.BytesInputCompressor;
import org.apache.paimon.shade.org.apache.parquet.hadoop.CodecFactory;
import org.apache.paimon.shade.org.apache.parquet.hadoop.metadata.CompressionCodecName;

/**
 * Compresses pages with one zstd context. parquet-java's zstd codec makes a new one for each page.
 */
final class PageCompressor implements BytesInputCompressor {
  private static final int FIRST_BUFFER_BYTES = 64 << 10;

  private final ZstdCompressCtx context;
  private final GrowableBytes input;
  private final GrowableBytes output;

  private PageCompressor(int level, GrowableBytes input, GrowableBytes output) {
    this.input = input;
    this.output = output;
    this.context = new ZstdCompressCtx().setLevel(level);
  }

  static BytesInputCompressor of(
      ParquetSettings settings, GrowableBytes input, GrowableBytes output) {
    return settings.codec() == CompressionCodecName.ZSTD
        ? new PageCompressor(settings.zstdLevel(), input, output)
        : new CodecFactory(new Configuration(false), FIRST_BUFFER_BYTES)
            .getCompressor(settings.codec());
  }

  /** The result is valid until the next call, as with parquet-java's own compressors. */
  @Override
  public BytesInput compress(BytesInput page) throws IOException {
    page.writeAllTo(input);
    output.clear();
    output.extend(Zstd.compressBound(input.size()));
    int length =
        context.compressByteArray(output.array(), 0, output.size(), input.array(), 0, input.size());
    input.clear();
    return BytesInput.from(output.array(), 0, length);
  }

  @Override
  public CompressionCodecName getCodecName() {
    return CompressionCodecName.ZSTD;
  }

  @Override
  public void release() {
    context.close();
  }
}
