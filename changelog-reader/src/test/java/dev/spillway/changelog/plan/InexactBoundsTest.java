package dev.spillway.changelog.plan;

import static org.assertj.core.api.Assertions.assertThat;

import dev.spillway.changelog.Change;
import dev.spillway.changelog.HistoryTable;
import dev.spillway.changelog.SourceTable;
import dev.spillway.changelog.TestStream;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.util.List;
import org.apache.paimon.data.BinaryString;
import org.apache.paimon.data.GenericRow;
import org.apache.paimon.predicate.Predicate;
import org.apache.paimon.predicate.PredicateBuilder;
import org.apache.paimon.schema.Schema;
import org.apache.paimon.types.DataTypes;
import org.apache.paimon.types.RowKind;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** A key that is not UTF-8 changes when it passes through a Java string, and must not prune. */
class InexactBoundsTest {
  private static final BinaryString LATIN =
      BinaryString.fromBytes("café".getBytes(StandardCharsets.ISO_8859_1));

  @TempDir Path directory;
  private HistoryTable table;

  @BeforeEach
  void updateTheOddKey() throws Exception {
    Schema.Builder columns =
        Schema.newBuilder()
            .column("k", DataTypes.STRING())
            .column("v", DataTypes.INT())
            .column("w", DataTypes.INT())
            .primaryKey("k");
    table = new HistoryTable(directory, columns, "write-only=true");
    table.write(GenericRow.of(BinaryString.fromString("a"), 0, 1), GenericRow.of(LATIN, 0, 1));
    table.write(GenericRow.of(LATIN, 0, 2));
  }

  @Test
  void itsOldRowIsFound() throws Exception {
    assertThat(TestStream.batch(table, "startingVersion=2"))
        .extracting(Change::kind)
        .containsExactly(RowKind.UPDATE_BEFORE, RowKind.UPDATE_AFTER);
  }

  @Test
  void aFilterThatItPassesKeepsItsCommit() {
    SourceTable source = table.open("startingVersion=2");
    PredicateBuilder key = new PredicateBuilder(source.schema().logicalRowType());
    // The first is the literal as Spark's connector hands it over.
    for (Predicate filter :
        List.of(
            key.equal(0, BinaryString.fromString(LATIN.toString())),
            key.equal(0, LATIN),
            key.lessThan(0, BinaryString.fromString("caf가")))) {
      assertThat(
              BatchRange.fromOptions(source, TestStream.UTC)
                  .plan(SplitFilter.of(source, List.of(filter))))
          .as("%s", filter)
          .hasSize(1);
    }
  }
}
