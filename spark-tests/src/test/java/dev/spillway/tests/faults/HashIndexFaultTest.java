package dev.spillway.tests.faults;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.spillway.SpillwayException;
import dev.spillway.arrow.HashIndexes;
import dev.spillway.tests.TestSpark;
import dev.spillway.tests.probes.FaultyFileSystem.Operation;
import dev.spillway.tests.probes.Leftovers;
import dev.spillway.tests.write.TableFiles;
import java.io.File;
import java.io.IOException;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.api.java.UDF1;
import org.apache.spark.sql.types.DataTypes;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** What goes wrong between the assignment of dynamic buckets and the commit of their index. */
class HashIndexFaultTest {
  private static final String INDEX_FILE = "/index/index-";

  private final SparkSession spark = Fault.session();
  private final String name = TestSpark.uniqueName("index_fault");

  @BeforeEach
  void create() {
    spark.sql(
        "CREATE TABLE %s (k BIGINT) TBLPROPERTIES ('primary-key'='k', 'dynamic-bucket.target-row-num'='100')"
            .formatted(name));
    insert("id FROM range(150)");
  }

  @ParameterizedTest
  @EnumSource(names = {"CREATE", "CLOSE"})
  void aWritingTaskThatIsRetriedLeavesOneIndex(Operation operation) throws IOException {
    int before = indexFiles().size();
    try (var fault = Fault.once(operation, INDEX_FILE, 3)) {
      insert("id FROM range(100, 700)");
      assertThat(fault.fired()).isTrue();
    }
    assertHolds(700);
    assertThat(indexFiles()).hasSize(before + HashIndexes.sizes(TestSpark.table(name)).size());
    assertThat(Leftovers.dataFiles(TestSpark.table(name))).isEmpty();
  }

  @Test
  void aWriteThatAnotherOvertakesFailsAndLeavesNothing() throws IOException {
    String rival = "INSERT INTO " + name + " VALUES (150)";
    UDF1<Long, Long> overtake =
        key -> {
          CompletableFuture.runAsync(
                  () -> TestSpark.stock().sql(rival), task -> new Thread(task).start())
              .join();
          return key;
        };
    spark.udf().register("overtake", overtake, DataTypes.LongType);
    int before = indexFiles().size();

    assertThatThrownBy(() -> insert("overtake(id) FROM range(151, 152, 1, 1)"))
        .isInstanceOf(SpillwayException.class)
        .hasMessageContaining("another job");

    assertHolds(151);
    assertThat(indexFiles()).hasSize(before + 1);
    assertThat(Leftovers.dataFiles(TestSpark.table(name))).isEmpty();
  }

  private void insert(String rows) {
    spark.sql("INSERT INTO " + name + " SELECT " + rows);
  }

  private void assertHolds(long keys) {
    HashIndexes.assertSound(TestSpark.table(name));
    assertThat(TestSpark.stock().table(name).collectAsList()).hasSize((int) keys);
  }

  private List<File> indexFiles() {
    return Leftovers.filesUnder(TableFiles.directory(TestSpark.table(name)).resolve("index"))
        .stream()
        .filter(file -> file.getName().startsWith("index-"))
        .toList();
  }
}
