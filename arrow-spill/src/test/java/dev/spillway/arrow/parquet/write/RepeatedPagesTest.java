package dev.spillway.arrow.parquet.write;

import static org.assertj.core.api.Assertions.assertThat;

import com.github.luben.zstd.Zstd;
import dev.spillway.arrow.bytes.GrowableBytes;
import java.io.IOException;
import java.util.Map;
import org.apache.paimon.CoreOptions;
import org.apache.paimon.shade.org.apache.parquet.bytes.BytesInput;
import org.junit.jupiter.api.Test;

class RepeatedPagesTest {
  @Test
  void onlyAPageWithTheSameBytesSkipsTheCodec() throws IOException {
    GrowableBytes codecOutput = new GrowableBytes();
    RepeatedPages pages =
        new RepeatedPages(
            PageCompressor.of(
                ParquetSettings.of(new CoreOptions(Map.of()), "zstd"),
                new GrowableBytes(),
                codecOutput));
    byte[] page = {1, 2, 3};
    pages.expectAgain(true);
    assertThat(roundTrip(pages, page)).containsExactly(1, 2, 3);
    pages.expectAgain(false);

    page[2] = 4;
    assertThat(roundTrip(pages, page)).containsExactly(1, 2, 4);
    page[2] = 3;
    codecOutput.release();
    assertThat(roundTrip(pages, page)).containsExactly(1, 2, 3);
    assertThat(codecOutput.size()).isZero();
    pages.release();
  }

  private static byte[] roundTrip(RepeatedPages pages, byte[] page) throws IOException {
    return Zstd.decompress(
        pages.compress(BytesInput.from(page)).toInputStream().readAllBytes(), page.length);
  }
}
