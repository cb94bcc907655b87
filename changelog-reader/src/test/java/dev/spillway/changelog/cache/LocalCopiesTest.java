package dev.spillway.changelog.cache;

import static dev.spillway.changelog.TestTable.put;
import static dev.spillway.changelog.TestTable.row;
import static org.apache.paimon.types.RowKind.INSERT;
import static org.assertj.core.api.Assertions.assertThat;

import dev.spillway.changelog.SourceTable;
import dev.spillway.changelog.TestStream;
import dev.spillway.changelog.TestTable;
import dev.spillway.changelog.diff.ChangeReader;
import dev.spillway.changelog.plan.BatchRange;
import dev.spillway.changelog.plan.SplitFilter;
import dev.spillway.changelog.split.ChangeSplit;
import java.io.File;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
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
    TestTable table = new TestTable(directory, "write-only=true");
    for (int i = 0; i < files; i++) {
      table.write(put(1, i), put(2, -i));
    }
    SourceTable source = table.open("startingVersion=1 deduplicationMode=netChanges");
    ChangeSplit split = BatchRange.fromOptions(source, TestStream.UTC).plan(SplitFilter.ALL).get(0);

    for (long limit : List.of(0L, Long.MAX_VALUE)) {
      table.memory.limit = limit;
      List<Long> values = new ArrayList<>();
      try (var reader = new ChangeReader(source, split, table.scope(new LookupCache(), null))) {
        assertThat(reader.next()).isTrue();
        assertThat(table.local.toFile().list()).hasSize(limit == 0 ? files - 2 : 0);
        assertThat(table.memory.used > 0).isEqualTo(limit > 0);
        do {
          values.add(reader.row().getLong(2));
        } while (reader.next());
      }
      assertThat(values).containsExactly(files - 1L, 1L - files);
      assertThat(table.memory.used).isZero();
      assertThat(table.local).isEmptyDirectory();
    }
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void anEncryptedCopyShowsNoValue(boolean encrypted) throws Exception {
    String secret = "qUick8Brown#foX";
    TestTable table = new TestTable(directory, "write-only=true");
    table.encrypted = encrypted;
    TestStream stream = new TestStream(table, "lookup.cache-max-memory-size=16kb");
    table.write(
        IntStream.range(0, 40)
            .mapToObj(k -> row(INSERT, 0, k, 0L, secret, 0))
            .toArray(GenericRow[]::new));
    stream.drain();

    File[] copies = table.local.toFile().listFiles();
    assertThat(copies).hasSize(1);
    assertThat(Files.readString(copies[0].toPath(), StandardCharsets.ISO_8859_1).contains(secret))
        .isEqualTo(!encrypted);
    table.write(put(7, 1));
    assertThat(stream.drain().get(0).row()).contains(secret);
    assertThat(stream.metrics.get(0).hits()).isEqualTo(1);
  }
}
