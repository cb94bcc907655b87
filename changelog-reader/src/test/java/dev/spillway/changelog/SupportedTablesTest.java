package dev.spillway.changelog;

import static org.assertj.core.api.Assertions.assertThat;

import dev.spillway.arrow.Refusal;
import dev.spillway.arrow.TestTable;
import java.util.List;
import org.apache.paimon.schema.Schema;
import org.apache.paimon.schema.TableSchema;
import org.apache.paimon.types.DataTypes;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class SupportedTablesTest {
  private static List<Refusal> refusals(Schema.Builder columns, String options) {
    return SupportedTables.refusals(
        TableSchema.create(0, columns.options(TestTable.options(options)).build()));
  }

  @Test
  void everyReasonIsListed() {
    assertThat(
            refusals(
                HistoryTable.columns().column("b", DataTypes.BLOB()),
                "postpone.merge-on-read=true scan.fallback-branch=x"))
        .extracting(Refusal::name)
        .containsExactly("postpone.merge-on-read", "scan.fallback-branch", "column-type");
    assertThat(refusals(HistoryTable.columns(), "deletion-vectors.enabled=true")).isEmpty();
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '"',
      value = {
        "true | query-auth.enabled=true | Set 'changelog-producer'='lookup'",
        "true | query-auth.enabled=true changelog-producer=lookup | already stores",
        "true | pk-clustering-override=true | Set 'changelog-producer'='input'",
        "false | query-auth.enabled=true | a plain stream",
        "false | data-evolution.enabled=true | a plain stream",
      })
  void theRemedyFitsTheTable(boolean keyed, String options, String remedy) {
    Schema.Builder columns =
        keyed ? HistoryTable.columns() : Schema.newBuilder().column("a", DataTypes.INT());
    assertThat(refusals(columns, options))
        .singleElement()
        .extracting(Refusal::remedy)
        .asString()
        .contains(remedy);
  }
}
