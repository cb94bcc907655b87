package dev.spillway.tests.cluster;

import static org.assertj.core.api.Assertions.assertThat;

import dev.spillway.tests.TestSpark;
import dev.spillway.tests.cluster.jobs.OverlappingFilesJob;
import dev.spillway.tests.write.TableFiles;
import java.nio.file.Path;
import java.util.Random;
import org.apache.paimon.data.GenericRow;
import org.apache.paimon.table.FileStoreTable;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class OverlappingFilesIT {
  private static final int FILES = 250;
  private static final int KEYS = 1_000;

  @TempDir Path directory;

  /** Each file has all keys, and together they are larger than the job's heap of 1 GiB. */
  @Test
  void hundredsOfThemAreReadAndCompacted() throws Exception {
    String name = TestSpark.uniqueName("overlapping");
    TestSpark.stock()
        .sql(
            """
            CREATE TABLE %s (k INT, version INT, v BINARY) TBLPROPERTIES ('primary-key'='k',
              'bucket'='1', 'write-only'='true', 'file.compression'='uncompressed')"""
                .formatted(name));
    FileStoreTable table = TestSpark.table(name);
    var builder = table.newStreamWriteBuilder();
    var random = new Random(1);
    try (var write = builder.newWrite();
        var commit = builder.newCommit()) {
      for (int version = 1; version <= FILES; version++) {
        for (int key = 0; key < KEYS; key++) {
          byte[] value = new byte[4_500];
          random.nextBytes(value);
          write.write(GenericRow.of(key, version, value));
        }
        commit.commit(version, write.prepareCommit(true, version));
      }
    }

    try (Submission driver = new Submission(directory)) {
      driver
          .start(OverlappingFilesJob.class, name, KEYS, FILES, directory.resolve("checkpoint"))
          .awaitSuccess(5);
    }

    assertThat(TableFiles.live(table))
        .singleElement()
        .matches(file -> TableFiles.isSpillways(table, file));
    assertThat(TestSpark.stock().table(name).where("version = " + FILES).count()).isEqualTo(KEYS);
    TestSpark.stock().sql("DROP TABLE " + name);
  }
}
