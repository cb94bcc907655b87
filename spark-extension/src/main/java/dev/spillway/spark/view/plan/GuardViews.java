package dev.spillway.spark.view.plan;

import dev.spillway.spark.shim.LeafCommand;
import dev.spillway.spark.shim.Scala;
import dev.spillway.spark.shim.Shells;
import dev.spillway.spark.shim.Trees;
import dev.spillway.spark.sink.NestedWrite;
import dev.spillway.spark.view.ViewErrors;
import dev.spillway.spark.view.ViewName;
import dev.spillway.spark.view.ViewProperties;
import java.util.List;
import java.util.Optional;
import org.apache.paimon.spark.SparkSource;
import org.apache.paimon.spark.commands.PaimonCreateTableLikeCommand;
import org.apache.paimon.spark.sources.PaimonSink;
import org.apache.paimon.table.FileStoreTable;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.analysis.ResolvedIdentifier;
import org.apache.spark.sql.catalyst.plans.logical.AddColumns;
import org.apache.spark.sql.catalyst.plans.logical.AlterColumns;
import org.apache.spark.sql.catalyst.plans.logical.DeleteFromTable;
import org.apache.spark.sql.catalyst.plans.logical.DropColumns;
import org.apache.spark.sql.catalyst.plans.logical.DropPartitions;
import org.apache.spark.sql.catalyst.plans.logical.DropTable;
import org.apache.spark.sql.catalyst.plans.logical.InsertIntoStatement;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.MergeIntoTable;
import org.apache.spark.sql.catalyst.plans.logical.RenameColumn;
import org.apache.spark.sql.catalyst.plans.logical.ReplaceColumns;
import org.apache.spark.sql.catalyst.plans.logical.ReplaceTable;
import org.apache.spark.sql.catalyst.plans.logical.ReplaceTableAsSelect;
import org.apache.spark.sql.catalyst.plans.logical.SetTableProperties;
import org.apache.spark.sql.catalyst.plans.logical.TruncatePartition;
import org.apache.spark.sql.catalyst.plans.logical.TruncateTable;
import org.apache.spark.sql.catalyst.plans.logical.UnsetTableProperties;
import org.apache.spark.sql.catalyst.plans.logical.UpdateTable;
import org.apache.spark.sql.catalyst.plans.logical.V2CreateTablePlan;
import org.apache.spark.sql.catalyst.plans.logical.V2WriteCommand;
import org.apache.spark.sql.catalyst.rules.Rule;
import org.apache.spark.sql.catalyst.streaming.WriteToStream;
import org.apache.spark.sql.connector.catalog.CatalogPlugin;
import org.apache.spark.sql.connector.catalog.Identifier;
import org.apache.spark.sql.connector.expressions.Transform;
import org.apache.spark.sql.execution.datasources.SaveIntoDataSourceCommand;

/** Refuses what would change a view's rows or columns, and makes DROP TABLE free its sources. */
final class GuardViews extends Rule<LogicalPlan> {
  private final SparkSession session;

  GuardViews(SparkSession session) {
    this.session = session;
  }

  @Override
  public LogicalPlan apply(LogicalPlan plan) {
    return Shells.reporting(() -> Trees.resolve(plan, this::guard));
  }

  private LogicalPlan guard(LogicalPlan node) {
    Optional<FileStoreTable> written = writtenBy(node);
    if (written.isPresent()) {
      throw ViewErrors.otherWrite(written.get().fullName());
    }
    if (node instanceof SetTableProperties set) {
      viewOf(set.table())
          .ifPresent(
              view -> ViewProperties.checkGiven(view.fullName(), Scala.map(set.properties())));
    } else if (node instanceof UnsetTableProperties unset) {
      viewOf(unset.table())
          .ifPresent(
              view ->
                  Scala.list(unset.propertyKeys())
                      .forEach(key -> ViewProperties.checkKey(view.fullName(), key)));
    } else if (node instanceof PaimonCreateTableLikeCommand like) {
      viewNamed(like.sourceCatalog(), like.sourceIdent())
          .ifPresent(
              view -> {
                throw ViewErrors.cannot(
                    "copy",
                    view.fullName(),
                    "the new table would take its query and its pins",
                    "Use CREATE TABLE ... AS SELECT from it.");
              });
    } else if (node instanceof DropTable drop
        && drop.child() instanceof ResolvedIdentifier name
        && viewNamed(name.catalog(), name.identifier()).isPresent()) {
      List<String> parts = ViewName.of(name.catalog(), name.identifier()).orElseThrow().parts();
      return new LeafCommand(new DropView(parts, drop.ifExists()), Scala.seq(List.of()));
    }
    return node;
  }

  private Optional<FileStoreTable> writtenBy(LogicalPlan node) {
    if (node instanceof InsertIntoStatement insert) {
      return viewOf(insert.table());
    } else if (node instanceof V2WriteCommand write) {
      return viewOf((LogicalPlan) write.table());
    } else if (node instanceof DeleteFromTable
        || node instanceof UpdateTable
        || node instanceof MergeIntoTable
        || node instanceof TruncateTable
        || node instanceof TruncatePartition
        || node instanceof DropPartitions
        || node instanceof AddColumns
        || node instanceof DropColumns
        || node instanceof RenameColumn
        || node instanceof ReplaceColumns) {
      return viewOf(node.children().head());
    } else if (node instanceof AlterColumns alter) {
      return viewOf(alter.table())
          .filter(
              unused ->
                  Scala.list(alter.specs()).stream().anyMatch(it -> it.newComment().isEmpty()));
    } else if (node instanceof ReplaceTable || node instanceof ReplaceTableAsSelect) {
      return ((V2CreateTablePlan) node).name() instanceof ResolvedIdentifier name
          ? viewNamed(name.catalog(), name.identifier())
          : Optional.empty();
    } else if (node instanceof WriteToStream stream) {
      return stream.sink() instanceof PaimonSink sink
          ? Optional.of(sink.originTable()).filter(Relations::isView)
          : Relations.viewOf(stream.sink());
    } else if (node instanceof SaveIntoDataSourceCommand save
        && save.dataSource() instanceof SparkSource source) {
      return Relations.viewOf(
          source.getTable(save.query().schema(), new Transform[0], Scala.map(save.options())));
    } else if (node instanceof SaveIntoDataSourceCommand save
        && save.dataSource() instanceof NestedWrite taken) {
      return Optional.of(taken.table()).filter(Relations::isView);
    }
    return Optional.empty();
  }

  private Optional<FileStoreTable> viewOf(LogicalPlan target) {
    return Relations.viewOf(session, target);
  }

  /** A table that does not load is none of this rule's business, and must stay droppable. */
  private static Optional<FileStoreTable> viewNamed(CatalogPlugin catalog, Identifier name) {
    try {
      return ViewName.of(catalog, name)
          .flatMap(ViewName::load)
          .filter(FileStoreTable.class::isInstance)
          .map(FileStoreTable.class::cast)
          .filter(Relations::isView);
    } catch (RuntimeException unloadable) {
      return Optional.empty();
    }
  }
}
