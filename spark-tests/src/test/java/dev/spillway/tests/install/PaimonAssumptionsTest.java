package dev.spillway.tests.install;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.tngtech.archunit.core.domain.JavaClass;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import dev.spillway.arrow.scan.ReaderBatches;
import dev.spillway.changelog.schema.ReusedFieldIds;
import dev.spillway.spark.paimon.PaimonCommands;
import dev.spillway.tests.TestSpark;
import dev.spillway.tests.write.TableFiles;
import java.util.List;
import java.util.Locale;
import org.apache.paimon.io.CompactIncrement;
import org.apache.paimon.io.DataIncrement;
import org.apache.paimon.manifest.ManifestEntry;
import org.apache.paimon.table.FileStoreTable;
import org.apache.paimon.table.sink.BatchTableCommit;
import org.apache.paimon.table.sink.CommitMessage;
import org.apache.paimon.table.sink.CommitMessageImpl;
import org.apache.paimon.table.source.ReadBuilder;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What a new version of Paimon could change with no compile error. */
class PaimonAssumptionsTest {
  private final SparkSession stock = TestSpark.stock();
  private final String name = TestSpark.uniqueName("assumed");

  @Test
  void everyRowLevelCommandIsKnown() {
    List<JavaClass> commands =
        new ClassFileImporter()
            .importPackages("org.apache.paimon.spark.commands").stream()
                .filter(
                    type ->
                        type.isAssignableTo(LogicalPlan.class)
                            && type.getSimpleName().matches("(Update|Delete|Merge).*"))
                .toList();

    assertThat(commands)
        .hasSize(5)
        .allSatisfy(
            type ->
                assertThat(PaimonCommands.rowLevelOperationOf(type.reflect()).orElseThrow().name())
                    .isSubstringOf(type.getSimpleName().toUpperCase(Locale.ROOT)));
  }

  @Test
  void aCommitThatRemovesAFileAgainIsAConflict() throws Exception {
    FileStoreTable table = filled("parquet");
    ManifestEntry file = table.store().newScan().plan().files().get(0);
    List<CommitMessage> removal =
        List.of(
            new CommitMessageImpl(
                file.partition(),
                file.bucket(),
                file.totalBuckets(),
                DataIncrement.emptyIncrement(),
                new CompactIncrement(List.of(file.file()), List.of(), List.of())));
    commit(table, removal);

    assertThatThrownBy(() -> commit(table, removal)).matches(PaimonCommands::isConflict);
  }

  @Test
  void onlyAReplacementEmptiesATableUnderItsUser() {
    filled("parquet");
    stock.sql("TRUNCATE TABLE " + name);
    stock.sql("INSERT INTO " + name + " VALUES (2)");
    stock.sql("REPLACE TABLE " + name + " AS SELECT 'a' AS other");

    assertThat(TableFiles.snapshots(TestSpark.table(name)))
        .extracting(ReusedFieldIds::emptiesForReplacement)
        .containsExactly(false, false, false, true, false);
  }

  @ParameterizedTest
  @ValueSource(strings = {"parquet", "orc"})
  void itsColumnarReadersShowTheirVectors(String format) throws Exception {
    ReadBuilder read = filled(format).newReadBuilder();
    try (var reader = read.newRead().createReader(read.newScan().plan())) {
      assertThat(ReaderBatches.hasVectors(reader.readBatch())).isTrue();
    }
  }

  private FileStoreTable filled(String format) {
    stock.sql(
        "CREATE TABLE %s TBLPROPERTIES ('file.format'='%s') AS SELECT 1 AS k"
            .formatted(name, format));
    return TestSpark.table(name);
  }

  private static void commit(FileStoreTable table, List<CommitMessage> messages) throws Exception {
    try (BatchTableCommit commit = table.newBatchWriteBuilder().newCommit()) {
      commit.commit(messages);
    }
  }
}
