package dev.spillway.spark.write.rowlevel;

import dev.spillway.spark.shim.Scala;
import java.util.Arrays;
import java.util.List;
import org.apache.paimon.spark.commands.PaimonRowLevelCommand;
import org.apache.paimon.spark.commands.SparkDataFileMeta;
import org.apache.paimon.table.sink.CommitMessage;
import org.apache.paimon.table.source.DataSplit;
import org.apache.paimon.table.source.Split;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.execution.datasources.v2.DataSourceV2Relation;
import scala.collection.immutable.Map;
import scala.collection.immutable.Seq;

/**
 * The data files that may hold a row that a statement changes, as Paimon chose them at one moment.
 * Every scan of the statement reads these, whatever is committed meanwhile.
 */
record Candidates(
    PaimonRowLevelCommand command, DataSourceV2Relation relation, Seq<DataSplit> splits) {
  /**
   * Some of the files: a scan of them, their number of rows, and the messages that remove them from
   * the table.
   */
  record Chosen(LogicalPlan scan, long rows, List<CommitMessage> removal) {}

  static Candidates of(
      PaimonRowLevelCommand command, DataSourceV2Relation relation, Expression condition) {
    Seq<Attribute> columns = Scala.seq(List.copyOf(Scala.list(relation.output())));
    return new Candidates(command, relation, command.findCandidateDataSplits(condition, columns));
  }

  /** All of their rows, with the metadata columns. */
  LogicalPlan scan() {
    Seq<Split> all = Scala.seq(List.copyOf(Scala.list(splits)));
    return command.createNewScanPlan(all, relation).withMetadataColumns();
  }

  Map<String, SparkDataFileMeta> byPath() {
    return command.candidateFileMap(splits);
  }

  Chosen choose(String[] paths) {
    var files = command.extractFilesAndCreateNewScan(paths, byPath(), relation);
    return new Chosen(
        ((DataSourceV2Relation) files._2()).withMetadataColumns(),
        Arrays.stream(files._1()).mapToLong(file -> file.dataFileMeta().rowCount()).sum(),
        Scala.list(command.buildDeletedCommitMessage(files._1())));
  }
}
