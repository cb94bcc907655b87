package dev.spillway.changelog.cache;

import static dev.spillway.changelog.HistoryTable.put;
import static dev.spillway.changelog.HistoryTable.row;
import static org.apache.paimon.types.RowKind.INSERT;
import static org.assertj.core.api.Assertions.assertThat;

import dev.spillway.arrow.column.FixedColumn;
import dev.spillway.arrow.merge.ChangeBatch;
import dev.spillway.changelog.Change;
import dev.spillway.changelog.HistoryTable;
import dev.spillway.changelog.SourceTable;
import dev.spillway.changelog.TestStream;
import dev.spillway.changelog.diff.ChangeReader;
import dev.spillway.changelog.plan.BatchRange;
import dev.spillway.changelog.plan.SplitFilter;
import dev.spillway.changelog.split.ChangeSplit;
import java.io.File;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.IntStream;
import org.apache.paimon.data.GenericRow;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What a task keeps in memory and on local disk while it reads. */
class LocalCopiesTest {
  @TempDir Path directory;

  @Test
  void overlappingFilesBeyondTheTasksMemoryAreCopiedAndClosed() throws Exception {
    int files = 40;
    HistoryTable table = new HistoryTable(directory, "write-only=true");
    for (int i = 0; i < files; i++) {
      int value = i;
      table.write(IntStream.range(0, 200).mapToObj(k -> put(k, value)).toArray(GenericRow[]::new));
    }
    SourceTable source = table.open("startingVersion=1 deduplicationMode=netChanges");
    ChangeSplit split = BatchRange.fromOptions(source, TestStream.UTC).plan(SplitFilter.ALL).get(0);

    for (long limit : List.of(0L, Long.MAX_VALUE)) {
      table.memory.limit = limit;

      try (var reader = new ChangeReader(source, split, table.scope(new LookupCache(), null))) {
        ChangeBatch first = reader.next();
        assertThat(table.local.toFile().list()).hasSize(limit == 0 ? files - 2 : 0);
        assertThat(table.memory.used > 0).isEqualTo(limit > 0);
        assertThat(((FixedColumn) first.values().column(2)).longAt(0)).isEqualTo(files - 1);
        assertThat(first.rows() + Change.allOf(reader, table.paimon().rowType()).size())
            .isEqualTo(200);
      }
      assertThat(table.memory.used).isZero();
      assertThat(table.local).isEmptyDirectory();
    }
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void anEncryptedCopyShowsNoValue(boolean encrypted) throws Exception {
    String secret = "qUick8Brown#foX";
    HistoryTable table = new HistoryTable(directory, "write-only=true");
    table.encrypted = encrypted;
    TestStream stream = new TestStream(table, "lookup.cache-max-memory-size=16kb");
    table.write(
        IntStream.range(0, 40)
            .mapToObj(k -> row(INSERT, 0, k, 0L, secret, 0))
            .toArray(GenericRow[]::new));
    stream.drain();
    table.write(put(99, 0), put(8, 0));
    stream.drain();
    File[] copies = table.local.toFile().listFiles();
    assertThat(copies).isNotEmpty();
    StringBuilder content = new StringBuilder();
    for (File copy : copies) {
      content.append(Files.readString(copy.toPath(), StandardCharsets.ISO_8859_1));
    }
    assertThat(content.toString().contains(secret)).isEqualTo(!encrypted);
    table.write(put(7, 1));
    assertThat(stream.drain().get(0).row()).contains(secret);
    assertThat(stream.metrics.get(0).hits()).isEqualTo(1);
  }

  @Test
  void largeOldRowsOfSmallTombstonesComeAFewAtATime() throws Exception {
    HistoryTable table = new HistoryTable(directory, "write-only=true");
    String large = "x".repeat(100_000);
    table.write(
        IntStream.range(0, 400)
            .mapToObj(k -> row(INSERT, 0, k, 0L, large + k, 0))
            .toArray(GenericRow[]::new));
    table.write(IntStream.range(0, 400).mapToObj(HistoryTable::delete).toArray(GenericRow[]::new));
    SourceTable source = table.open("startingVersion=2");
    ChangeSplit split = BatchRange.fromOptions(source, TestStream.UTC).plan(SplitFilter.ALL).get(0);

    int deletes = 0;
    try (var reader = new ChangeReader(source, split, table.scope(new LookupCache(), null))) {
      for (ChangeBatch batch = reader.next(); batch != null; batch = reader.next()) {
        assertThat(batch.values().bytes()).isLessThan(16 << 20);
        deletes += batch.rows();
      }
    }
    assertThat(deletes).isEqualTo(400);
  }
}
