package dev.spillway.arrow.parquet.read;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.sun.management.ThreadMXBean;
import dev.spillway.SpillwayException;
import dev.spillway.arrow.RandomData;
import dev.spillway.arrow.TestTable;
import dev.spillway.arrow.column.Batch;
import dev.spillway.arrow.column.Column;
import dev.spillway.arrow.column.PhysicalType;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;
import org.apache.arrow.memory.RootAllocator;
import org.apache.paimon.data.BinaryString;
import org.apache.paimon.data.GenericRow;
import org.apache.paimon.predicate.Predicate;
import org.apache.paimon.predicate.PredicateBuilder;
import org.apache.paimon.schema.Schema;
import org.apache.paimon.shade.org.apache.parquet.format.Util;
import org.apache.paimon.shade.org.apache.parquet.hadoop.metadata.CompressionCodecName;
import org.apache.paimon.types.DataType;
import org.apache.paimon.types.DataTypes;
import org.apache.paimon.types.RowType;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/**
 * A file with changed bytes is read, or gives an error that names it. It never gives another error,
 * hangs, or makes the reader allocate much. For a long run, raise {@code -Dspillway.seeds}.
 */
class DamagedFilesTest {
  private static final int MUTATIONS = 300;
  // This seed changes the type of a list in the footer, after which a string seems to have 48 MB.
  private static final int MISTYPED_LIST = 494;
  private static final long MOST_BYTES = 32 << 20;
  private static final ThreadMXBean THREADS = (ThreadMXBean) ManagementFactory.getThreadMXBean();

  @TempDir Path dir;

  static IntStream seeds() {
    int first = Integer.getInteger("spillway.firstSeed", 0);
    int count = Integer.getInteger("spillway.seeds", 10);
    return IntStream.concat(IntStream.range(first, first + count), IntStream.of(MISTYPED_LIST));
  }

  @ParameterizedTest
  @MethodSource("seeds")
  @Timeout(value = 60, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
  void anyMutationIsReadOrNamed(int seed) throws Exception {
    RandomData random = new RandomData(seed);
    SampleFile file = sample(seed, random);
    byte[] sound = Files.readAllBytes(file.path());
    PredicateBuilder on = new PredicateBuilder(file.type());
    Predicate filter =
        PredicateBuilder.or(
            seed % 2 == 0 ? on.greaterThan(0, 0L) : on.equal(0, 1L),
            on.equal(1, BinaryString.fromString("a")));
    BitSet some = BitSet.valueOf(new long[] {1, 0, 0x70, 1L << 7});
    int refused = 0;
    for (int i = 0; i < MUTATIONS; i++) {
      Files.write(file.path(), mutated(sound, random));
      long before = THREADS.getCurrentThreadAllocatedBytes();
      try {
        touchAll(file, i % 3 == 1 ? List.of(filter) : List.of(), i % 3 == 2 ? some : null);
      } catch (SpillwayException e) {
        assertThat(e).hasMessageContainingAll(file.path().toString(), "damaged");
        refused++;
      }
      assertThat(THREADS.getCurrentThreadAllocatedBytes() - before).isLessThan(MOST_BYTES);
    }
    assertThat(refused).isPositive();
  }

  @Test
  void aChangedValueFailsItsPagesChecksum() throws Exception {
    SampleFile file = sample(4, new RandomData(4));
    byte[] bytes = Files.readAllBytes(file.path());
    ByteArrayInputStream firstPage = new ByteArrayInputStream(bytes, 4, bytes.length - 4);
    Util.readPageHeader(firstPage);
    bytes[bytes.length - firstPage.available()] ^= 1;
    Files.write(file.path(), bytes);

    assertThatThrownBy(() -> touchAll(file, List.of(), null)).hasMessageContaining("checksum");
  }

  /** Every fifth is our own. Most others have no checksums, so that damage reaches the decoders. */
  private SampleFile sample(int seed, RandomData random) throws Exception {
    List<DataType> types = new ArrayList<>(List.of(DataTypes.BIGINT(), DataTypes.STRING()));
    IntStream.range(0, 4).forEach(i -> types.add(random.type(i)));
    RowType type = DecoderTest.typeOf(types);
    if (seed % 5 != 4) {
      CompressionCodecName codec =
          seed % 5 == 3 ? random.pick(SampleFile.CODECS) : CompressionCodecName.UNCOMPRESSED;
      return SampleFile.write(
          dir.resolve("file"), type, random.rows(type, 200), seed, codec, random);
    }
    Schema.Builder schema = Schema.newBuilder().option("parquet.page.row.count.limit", "60");
    type.getFields().forEach(field -> schema.column(field.name(), field.type()));
    TestTable table = new TestTable(dir, schema.build());
    List<GenericRow> rows = random.rows(table.table.rowType(), 200);
    table.write(rows);
    return new SampleFile(table.filesOnDisk().get(0), table.table.rowType(), rows);
  }

  private static byte[] mutated(byte[] sound, RandomData random) {
    byte[] bytes = sound.clone();
    for (int changes = random.pick(List.of(1, 1, 2, 5)); changes > 0; changes--) {
      // Half of them in the last third, where the indexes and the footer are.
      int at = bytes.length - 1 - random.below(bytes.length / random.pick(List.of(1, 3)));
      switch (random.below(4)) {
        case 0 -> bytes[at] ^= (byte) (1 << random.below(8));
        case 1 -> bytes[at] = (byte) random.below(256);
        case 2 -> {
          // A huge number, as a varint and in four bytes.
          for (int i = 0; i < 4 && at + i < bytes.length; i++) {
            bytes[at + i] = (byte) (i < 3 ? 0xFF : 0x7F);
          }
        }
        default -> {
          int length = random.below(Math.min(16, bytes.length - at));
          System.arraycopy(sound, random.below(sound.length - 16), bytes, at, length);
        }
      }
    }
    return bytes;
  }

  /** A copy of each column goes by its offsets, and checks them against its children. */
  private static void touchAll(SampleFile file, List<Predicate> filters, BitSet wanted)
      throws IOException {
    try (RootAllocator allocator = new RootAllocator(MOST_BYTES)) {
      Optional<ParquetBatches> opened = file.open(filters, wanted, allocator);
      if (opened.isEmpty()) {
        return;
      }
      try (ParquetBatches batches = opened.get()) {
        for (Batch batch = batches.next(); batch != null; batch = batches.next()) {
          for (int i = 0; i < file.type().getFieldCount(); i++) {
            try (Column copy = PhysicalType.newColumn(file.type().getTypeAt(i), allocator)) {
              copy.append(batch.column(i), 0, batch.rows());
            }
          }
        }
      }
    }
  }
}
