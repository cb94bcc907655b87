package dev.spillway.arrow.write;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.spillway.arrow.TestTable;
import dev.spillway.arrow.file.UncommittedFiles;
import dev.spillway.arrow.task.SpillDisk;
import java.io.File;
import java.io.FileInputStream;
import java.io.FilterInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.RandomAccessFile;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.UUID;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.apache.paimon.data.BinaryString;
import org.apache.paimon.data.GenericArray;
import org.apache.paimon.data.GenericRow;
import org.apache.paimon.io.DataFileMeta;
import org.apache.paimon.schema.Schema;
import org.apache.paimon.table.sink.CommitMessage;
import org.apache.paimon.table.sink.CommitMessageImpl;
import org.apache.paimon.types.DataTypes;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The bounds on memory, disk and files, and what a failure leaves behind. */
class BufferingTest {
  @TempDir Path dir;

  @Test
  void inputThatFansOutAtOnceLeavesOneFileForEachPartition() throws Exception {
    TestTable table = table("write-buffer-size", "256kb");
    WriteStats stats = table.write(rows(40_000, 200));

    assertThat(stats.files()).isEqualTo(200);
    // 40,000 rows of some 50 bytes, in spills of about 128 KiB: nothing like one for each slot.
    assertThat(stats.spillCount()).isBetween(8L, 30L);
    assertThat(table.rows().values().stream().mapToInt(List::size).sum()).isEqualTo(40_000);
  }

  @Test
  void filesOpenAtTheTransitionAreKept() throws Exception {
    TestTable table = table("write-buffer-size", "256kb");
    try (ColumnarWriter writer = table.newWriter(false)) {
      table.feed(writer, rows(10_000, 2));
      List<Path> early = table.filesOnDisk();
      table.feed(writer, rows(10_000, 50));
      table.commit(writer.finish());

      assertThat(early).hasSize(2);
      assertThat(table.filesOnDisk()).containsAll(early).hasSize(52);
    }
    assertThat(table.files()).hasSize(52);
  }

  @Test
  void theWorkingBatchKeepsItsMemoryForTheNextRows() throws Exception {
    TestTable table = table("write-buffer-size", "64mb");
    try (ColumnarWriter writer = table.newWriter(false)) {
      table.feed(writer, rows(10_000, 2));
      long retained = writer.input().retainedBytes();
      writer.flush();

      assertThat(writer.input().rows()).isZero();
      assertThat(writer.input().retainedBytes()).isPositive().isEqualTo(retained);
    }
  }

  @Test
  void filesRollAtTheTargetSize() throws Exception {
    TestTable table = table("target-file-size", "200kb");
    table.write(rows(40_000, 1));

    assertThat(table.files())
        .hasSizeGreaterThan(3)
        .allMatch(entry -> entry.file().fileSize() < 250 << 10);
  }

  @Test
  void theDiskLimitFlushesToDataFiles() throws Exception {
    TestTable table =
        table(
            "write-buffer-size",
            "256kb",
            "write-buffer-spill.max-disk-size",
            "300kb",
            "spill-compression",
            "none");
    try (ColumnarWriter writer = table.newWriter(false)) {
      for (int i = 0; i < 40; i++) {
        table.feed(writer, rows(1000, 20));
        assertThat(table.spillFiles().stream().mapToLong(file -> file.toFile().length()).sum())
            .isLessThan((300 + 256) << 10);
      }
      table.commit(writer.finish());
      assertThat(writer.stats().spillCount()).isPositive();
    }
    assertThat(table.files()).hasSizeGreaterThan(40);
    assertThat(table.rows().values().stream().mapToInt(List::size).sum()).isEqualTo(40_000);
  }

  @Test
  void openSpillFilesStayUnderTheLimit() throws Exception {
    TestTable table = table("write-buffer-size", "256kb", "local-sort.max-num-file-handles", "4");
    AtomicInteger open = new AtomicInteger();
    AtomicInteger most = new AtomicInteger();
    SpillDisk counting =
        new SpillDisk() {
          @Override
          public File newFile() {
            return table.newSpillFile();
          }

          @Override
          public InputStream read(File file) throws IOException {
            most.accumulateAndGet(open.incrementAndGet(), Math::max);
            return new FilterInputStream(new FileInputStream(file)) {
              @Override
              public void close() throws IOException {
                open.decrementAndGet();
                super.close();
              }
            };
          }
        };
    try (ColumnarWriter writer = table.newWriter(false, counting)) {
      table.feed(writer, rows(40_000, 20));
      assertThat(table.spillFiles()).hasSizeGreaterThan(8);
      table.commit(writer.finish());
    }
    assertThat(most).hasValue(3);
    assertThat(open).hasValue(0);
  }

  @Test
  void tooManyRunsForOneMergeSpillOnlyTheirExcess() throws Exception {
    TestTable table = table("spill-compression", "none");
    int runs = 50;
    byte[] text = new byte[200_000];
    new Random(1).nextBytes(text);
    try (ColumnarWriter writer = table.newWriter(false)) {
      for (int run = 0; run < runs; run++) {
        table.feed(writer, rows(20, 20));
        table.feed(writer, List.of(GenericRow.of(0, 0L, BinaryString.fromBytes(text))));
        writer.flush();
      }
      table.commit(writer.finish());
      assertThat(writer.stats().spilledBytes()).isBetween(1L, runs / 2L * text.length);
    }
    assertThat(table.files().stream().mapToLong(entry -> entry.file().rowCount()).sum())
        .isEqualTo(runs * 21);
  }

  @Test
  void aRefusedGrantSpills() throws Exception {
    TestTable granted = table();
    TestTable refused = table();
    refused.memory.limit = 1 << 20;
    List<GenericRow> rows = rows(400_000, 20);

    assertThat(granted.write(rows).spillCount()).isZero();
    assertThat(refused.write(rows).spillCount()).isPositive();
    assertThat(refused.manifests()).isEqualTo(granted.manifests());
  }

  @Test
  void aRequestToSpillGivesMemoryBack() throws Exception {
    TestTable table = table();
    try (ColumnarWriter writer = table.newWriter(false)) {
      table.feed(writer, rows(400_000, 20));
      long before = table.memory.used;

      assertThat(writer.spill()).isGreaterThan(8 << 20).isEqualTo(before - table.memory.used);
      table.commit(writer.finish());
      assertThat(writer.peakOffHeapBytes()).isLessThan(32 << 20);
    }
    assertThat(table.files().stream().mapToLong(entry -> entry.file().rowCount()).sum())
        .isEqualTo(400_000);
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void hugeValuesInManyBucketsAreHeldAFewAtATime(boolean keyed) throws Exception {
    int huge = 20 << 20;
    Schema.Builder schema =
        Schema.newBuilder()
            .column("k", DataTypes.INT())
            .column("v", DataTypes.BYTES())
            .option("bucket", "256")
            .option("write-buffer-size", "4mb")
            .option("spill-compression", "lz4");
    TestTable table =
        new TestTable(
            dir, (keyed ? schema.primaryKey("k") : schema.option("bucket-key", "k")).build());
    byte[] value = new byte[huge];
    try (ColumnarWriter writer = table.newWriter(false)) {
      table.feed(
          writer,
          IntStream.range(0, 1600)
              .mapToObj(k -> GenericRow.of(k, k % 100 == 99 ? value : new byte[8]))
              .toList());
      table.commit(writer.finish());
      assertThat(writer.peakOffHeapBytes()).isLessThan(7L * huge);
    }
    List<Integer> lengths = new ArrayList<>();
    table
        .table
        .newRead()
        .createReader(table.table.newScan().plan())
        .forEachRemaining(row -> lengths.add(row.getBinary(1).length));
    assertThat(lengths).hasSize(1600).filteredOn(length -> length == huge).hasSize(16);
  }

  @Test
  void aDamagedSpillFailsTheWriteAndLeavesNothing() throws Exception {
    TestTable table = table("write-buffer-size", "256kb");
    try (ColumnarWriter writer = table.newWriter(false)) {
      table.feed(writer, rows(20_000, 20));
      try (RandomAccessFile file = new RandomAccessFile(table.spillFiles().get(0).toFile(), "rw")) {
        file.setLength(file.length() - 100);
      }
      assertThatThrownBy(writer::finish).hasMessageContaining("is cut short");
      assertThatThrownBy(writer::finish)
          .hasMessageContaining("an earlier step of this task failed");
    }
    assertNothingLeft(table);
  }

  @Test
  void aLateNullInARequiredColumnLeavesNothing() throws Exception {
    TestTable table = table("write-buffer-size", "256kb");
    try (ColumnarWriter writer = table.newWriter(false)) {
      table.feed(writer, rows(10_000, 2));
      table.feed(writer, rows(10_000, 50));
      table.feed(writer, List.of(GenericRow.of(1, null, null)));
      assertThat(table.filesOnDisk()).isNotEmpty();
      assertThatThrownBy(writer::finish).hasMessageContaining("non-null column(id)");
    }
    assertNothingLeft(table);
  }

  @Test
  void aNullInARequiredElementNamesTheField() throws Exception {
    TestTable table =
        new TestTable(
            dir,
            Schema.newBuilder().column("tags", DataTypes.ARRAY(DataTypes.INT().notNull())).build());

    assertThatThrownBy(
            () -> table.write(List.of(GenericRow.of(new GenericArray(new Object[] {1, null})))))
        .hasMessageContaining("Cannot write null to tags[]");
    assertNothingLeft(table);
  }

  @Test
  void anUnknownSpillCodecStillSpills() throws Exception {
    TestTable table = table("spill-compression", "snappy", "write-buffer-size", "256kb");

    assertThat(table.write(rows(20_000, 20)).spillCount()).isPositive();
  }

  @Test
  void deletingUncommittedFilesSparesAnUpgradedLiveFile() throws Exception {
    TestTable table =
        new TestTable(
            dir,
            Schema.newBuilder()
                .column("k", DataTypes.INT())
                .primaryKey("k")
                .option("bucket", "1")
                .option("target-file-size", "10b")
                .build());
    table.write(List.of(GenericRow.of(1)));
    List<Path> live = table.filesOnDisk();
    try (ColumnarWriter writer = table.newWriter(true)) {
      table.feed(writer, List.of(GenericRow.of(2)));
      List<CommitMessage> messages = writer.finish();
      assertThat(((CommitMessageImpl) messages.get(0)).compactIncrement().compactAfter())
          .extracting(DataFileMeta::fileName)
          .contains(live.get(0).getFileName().toString());

      UncommittedFiles.delete(table.table, messages);
    }
    assertThat(table.filesOnDisk()).isEqualTo(live);
  }

  private static void assertNothingLeft(TestTable table) throws IOException {
    assertThat(table.filesOnDisk()).isEmpty();
    assertThat(table.spillFiles()).isEmpty();
    assertThat(table.memory.used).isZero();
  }

  private TestTable table(String... options) throws Exception {
    Schema.Builder schema =
        Schema.newBuilder()
            .column("p", DataTypes.INT())
            .column("id", DataTypes.BIGINT().notNull())
            .column("text", DataTypes.STRING())
            .partitionKeys("p");
    for (int i = 0; i < options.length; i += 2) {
      schema.option(options[i], options[i + 1]);
    }
    return new TestTable(dir, schema.build());
  }

  private static List<GenericRow> rows(int count, int partitions) {
    Random random = new Random(count);
    return LongStream.range(0, count)
        .mapToObj(
            id ->
                GenericRow.of(
                    (int) (id % partitions),
                    id,
                    BinaryString.fromString(new UUID(random.nextLong(), id).toString())))
        .toList();
  }
}
