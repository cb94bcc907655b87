package dev.spillway.spark.changes.plan;

import dev.spillway.changelog.ChangeErrors;
import dev.spillway.changelog.ChangeOptions;
import dev.spillway.changelog.SourceTable;
import dev.spillway.changelog.SupportedTables;
import dev.spillway.changelog.plan.BatchRange;
import dev.spillway.spark.changes.ChangeLayout;
import dev.spillway.spark.changes.ChangeSource;
import dev.spillway.spark.changes.SparkChangeTable;
import dev.spillway.spark.shim.PlanCopies;
import java.util.HashMap;
import java.util.Map;
import org.apache.paimon.table.FileStoreTable;
import org.apache.paimon.table.system.AuditLogTable;
import org.apache.paimon.table.system.BinlogTable;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.analysis.NoSuchTableException;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.rules.Rule;
import org.apache.spark.sql.catalyst.streaming.StreamingRelationV2;
import org.apache.spark.sql.connector.catalog.Identifier;
import org.apache.spark.sql.connector.catalog.Table;
import org.apache.spark.sql.connector.catalog.TableCatalog;
import org.apache.spark.sql.connector.expressions.Transform;
import org.apache.spark.sql.execution.datasources.v2.DataSourceV2Relation;
import org.apache.spark.sql.types.StructType;

/** Replaces a Paimon table by its changes, wherever the options of a read ask for them. */
final class ResolveChangeReads extends Rule<LogicalPlan> {
  private static final String AUDIT_LOG = "$audit_log";

  private final SparkSession session;

  ResolveChangeReads(SparkSession session) {
    this.session = session;
  }

  @Override
  public LogicalPlan apply(LogicalPlan plan) {
    return Plans.rewrite(
        plan,
        node -> {
          if (node instanceof StreamingRelationV2 stream) {
            return Plans.paimonTable(stream.table())
                .map(table -> stream(stream, table))
                .orElse(node);
          }
          if (node instanceof DataSourceV2Relation batch && !batch.options().isEmpty()) {
            return Plans.paimonTable(batch.table()).map(table -> batch(batch, table)).orElse(node);
          }
          return node;
        });
  }

  /** The table as the change reader takes it, if it is one that has changes. */
  static SourceTable open(org.apache.paimon.table.Table table, Map<String, String> readOptions) {
    if (table instanceof FileStoreTable data) {
      return SourceTable.open(data, readOptions);
    }
    throw ChangeErrors.unsupported(
        table.name(), "it is a system or format table", "Name a primary-key table instead.");
  }

  private LogicalPlan batch(DataSourceV2Relation relation, org.apache.paimon.table.Table table) {
    Map<String, String> options = OnReadSpelling.forRead(relation.options().asCaseSensitiveMap());
    if (!wantsFeed(new ChangeOptions(options))) {
      return options.equals(relation.options().asCaseSensitiveMap())
          ? relation
          : PlanCopies.withOptions(relation, options);
    }
    ChangeSource source = Plans.source(session, open(table, options), ChangeLayout.CHANGE_FEED);
    BatchRange range = BatchRange.fromOptions(source.table(), source.zone());
    return Plans.batch(relation, SparkChangeTable.batch(source, range));
  }

  private LogicalPlan stream(StreamingRelationV2 relation, org.apache.paimon.table.Table loaded) {
    Map<String, String> options =
        OnReadSpelling.forRead(relation.extraOptions().asCaseSensitiveMap());
    ChangeOptions read = new ChangeOptions(options);
    ChangeOptions all = new ChangeOptions(loaded.options(), options);
    boolean auditLog = loaded instanceof AuditLogTable && !(loaded instanceof BinlogTable);
    ChangeLayout layout;
    if (wantsFeed(read)) {
      layout = ChangeLayout.CHANGE_FEED;
    } else if (all.onRead() && (auditLog || loaded instanceof FileStoreTable)) {
      boolean rowKind = auditLog || read.flag(ChangeOptions.READ_CHANGELOG);
      layout = rowKind ? ChangeLayout.ROW_KIND : ChangeLayout.AFTER_IMAGES;
    } else if (all.onRead() && loaded instanceof BinlogTable) {
      throw ChangeErrors.unsupported(
          loaded.name(), "'$binlog' would lack the before-images", "Use 'read.changelog' instead.");
    } else {
      all.checkKeys();
      return relation;
    }
    SourceTable table =
        open(auditLog && layout == ChangeLayout.ROW_KIND ? audited(relation) : loaded, options);
    if (layout != ChangeLayout.CHANGE_FEED) {
      SupportedTables.checkAsProducer(table.name(), table.options());
    }
    SparkChangeTable changes = SparkChangeTable.stream(Plans.source(session, table, layout));
    return PlanCopies.withTable(relation, changes, Plans.output(changes, relation.output()));
  }

  private static boolean wantsFeed(ChangeOptions read) {
    boolean feed = read.flag(ChangeOptions.READ_CHANGE_FEED);
    if (feed && read.flag(ChangeOptions.READ_CHANGELOG)) {
      throw ChangeErrors.conflictingOptions(
          ChangeOptions.READ_CHANGE_FEED, ChangeOptions.READ_CHANGELOG);
    }
    return feed;
  }

  /** Loads the table under an audit log, which does not give it out. */
  private static org.apache.paimon.table.Table audited(StreamingRelationV2 relation) {
    Table table;
    if (relation.source().isDefined()) {
      Map<String, String> options = new HashMap<>(relation.extraOptions().asCaseSensitiveMap());
      OnReadSpelling.remove(options, ChangeOptions.READ_CHANGELOG);
      table = relation.source().get().getTable(new StructType(), new Transform[0], options);
    } else {
      Identifier log = relation.identifier().get();
      String name = log.name().substring(0, log.name().length() - AUDIT_LOG.length());
      try {
        table =
            ((TableCatalog) relation.catalog().get())
                .loadTable(Identifier.of(log.namespace(), name));
      } catch (NoSuchTableException e) {
        throw new IllegalStateException("The table of " + log + " was dropped meanwhile", e);
      }
    }
    return Plans.paimonTable(table).orElseThrow();
  }
}
