package dev.spillway.arrow.spill;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.spillway.arrow.column.Batch;
import dev.spillway.arrow.column.BatchIpc;
import dev.spillway.arrow.column.PaimonValues;
import java.io.File;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.nio.channels.Channels;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.UUID;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.arrow.memory.RootAllocator;
import org.apache.arrow.vector.VectorSchemaRoot;
import org.apache.arrow.vector.ipc.ArrowStreamReader;
import org.apache.arrow.vector.ipc.WriteChannel;
import org.apache.paimon.compression.CompressOptions;
import org.apache.paimon.data.GenericArray;
import org.apache.paimon.data.GenericRow;
import org.apache.paimon.types.DataTypes;
import org.apache.paimon.types.RowType;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class SpillFilesTest {
  @TempDir Path dir;

  @ParameterizedTest
  @ValueSource(strings = {"zstd", " LZ4 ", "lzo", "none", "snappy", ""})
  void bytesComeBackWhetherOrNotTheyCompress(String codec) throws IOException {
    try (SpillFiles files = files(codec)) {
      for (int length : new int[] {0, 1, 65_535, 65_536, 65_537, 300_000}) {
        byte[] content = content(length);
        assertThat(readAll(files, files.write(out -> out.write(ByteBuffer.wrap(content)))))
            .isEqualTo(content);
      }
    }
    assertThat(dir).isEmptyDirectory();
  }

  @ParameterizedTest
  @ValueSource(strings = {"zstd", "lz4", "lzo", "none"})
  void anyFlippedBitOrCutIsAnError(String codec) throws IOException {
    Random random = new Random(1);
    try (SpillFiles files = files(codec)) {
      File file = files.write(out -> out.write(ByteBuffer.wrap(content(200_000))));
      byte[] good = Files.readAllBytes(file.toPath());
      for (int i = 0; i < 120; i++) {
        // The first and the last header are damaged at each byte.
        int at = i < 12 ? i : i < 24 ? good.length - 24 + i : random.nextInt(good.length);
        byte[] flipped = good.clone();
        flipped[at] ^= (byte) (1 << random.nextInt(8));
        for (byte[] bad : List.of(flipped, Arrays.copyOf(good, at))) {
          Files.write(file.toPath(), bad);
          assertThatThrownBy(() -> readAll(files, file))
              .hasMessageContaining("Cannot read the spill file " + file);
        }
      }
    }
  }

  @Test
  void aMissingBlockIsAnError() throws IOException {
    try (SpillFiles files = files("none")) {
      File file = files.write(out -> out.write(ByteBuffer.wrap(content(200_000))));
      byte[] good = Files.readAllBytes(file.toPath());
      Files.write(
          file.toPath(),
          Arrays.copyOfRange(
              good, BlockFormat.HEADER_BYTES + BlockFormat.BLOCK_BYTES, good.length));

      assertThatThrownBy(() -> readAll(files, file))
          .hasMessageContaining("block 0 fails its checksum");
    }
  }

  @Test
  void arrowsOwnReaderReadsASpill() throws IOException {
    RowType type =
        RowType.of(
            DataTypes.BIGINT(), DataTypes.ARRAY(DataTypes.INT()), DataTypes.ROW(DataTypes.DATE()));
    try (BufferAllocator allocator = new RootAllocator();
        SpillFiles files = files("zstd");
        Batch batch = Batch.of(type.getFieldTypes(), allocator)) {
      PaimonValues.appendRow(
          batch.columns(),
          type,
          GenericRow.of(7L, new GenericArray(new Object[] {1, null}), GenericRow.of(3)));
      PaimonValues.appendRow(batch.columns(), type, GenericRow.of(null, null, null));
      File file =
          files.write(
              out -> {
                WriteChannel stream = new WriteChannel(out);
                BatchIpc.writeSchema(batch, stream);
                BatchIpc.write(batch, stream);
                BatchIpc.writeEnd(stream);
              });

      try (ArrowStreamReader reader = new ArrowStreamReader(files.read(file), allocator)) {
        assertThat(reader.loadNextBatch()).isTrue();
        VectorSchemaRoot root = reader.getVectorSchemaRoot();
        assertThat(
                root.getFieldVectors().stream()
                    .map(vector -> Arrays.asList(vector.getObject(0), vector.getObject(1))))
            .containsExactly(
                Arrays.asList(7L, null),
                Arrays.asList(Arrays.asList(1, null), null),
                Arrays.asList(Map.of("f0", 3), null));
        assertThat(reader.loadNextBatch()).isFalse();
      }
    }
  }

  private SpillFiles files(String codec) {
    return new SpillFiles(
        () -> dir.resolve(UUID.randomUUID().toString()).toFile(), new CompressOptions(codec, 1));
  }

  /** Noise, then zeros. */
  private static byte[] content(int length) {
    byte[] content = new byte[length];
    new Random(length).nextBytes(content);
    Arrays.fill(content, Math.min(length, 100_000), length, (byte) 0);
    return content;
  }

  private static byte[] readAll(SpillFiles files, File file) throws IOException {
    try (InputStream in = Channels.newInputStream(files.read(file))) {
      return in.readAllBytes();
    }
  }
}
