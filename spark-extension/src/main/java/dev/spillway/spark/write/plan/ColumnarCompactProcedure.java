package dev.spillway.spark.write.plan;

import dev.spillway.arrow.Refusal;
import dev.spillway.arrow.compact.CompactionSupport;
import dev.spillway.arrow.record.DecimalSums;
import dev.spillway.spark.commit.CommitGuard;
import dev.spillway.spark.commit.CompactionCommit;
import dev.spillway.spark.commit.GuardedTables;
import dev.spillway.spark.commit.LatestSchema;
import dev.spillway.spark.commit.Reruns;
import dev.spillway.spark.compact.CompactionJob;
import dev.spillway.spark.paimon.PaimonTables;
import dev.spillway.spark.shim.Shells;
import dev.spillway.spark.write.Clustering;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.List;
import org.apache.paimon.CoreOptions.OrderType;
import org.apache.paimon.partition.PartitionPredicate;
import org.apache.paimon.spark.SparkTable;
import org.apache.paimon.spark.SparkUtils;
import org.apache.paimon.spark.procedure.CompactProcedure;
import org.apache.paimon.spark.procedure.Procedure;
import org.apache.paimon.spark.procedure.ProcedureParameter;
import org.apache.paimon.spark.utils.SparkProcedureUtils;
import org.apache.paimon.table.BucketMode;
import org.apache.paimon.table.FileStoreTable;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.analysis.NoSuchTableException;
import org.apache.spark.sql.catalyst.expressions.GenericInternalRow;
import org.apache.spark.sql.catalyst.util.QuotingUtils;
import org.apache.spark.sql.connector.catalog.DelegatingCatalogExtension;
import org.apache.spark.sql.connector.catalog.Identifier;
import org.apache.spark.sql.connector.catalog.Table;
import org.apache.spark.sql.connector.catalog.TableCatalog;
import org.apache.spark.sql.execution.datasources.v2.DataSourceV2Relation;
import org.apache.spark.sql.paimon.shims.SparkShimLoader;
import org.apache.spark.sql.types.StructType;
import org.apache.spark.unsafe.types.UTF8String;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import scala.Option;

/**
 * {@code CALL sys.compact}, with the files rewritten in columns. A table that is not supported, and
 * arguments that are wrong, go to Paimon's own procedure.
 */
final class ColumnarCompactProcedure implements Procedure {
  private static final Logger LOG = LoggerFactory.getLogger(ColumnarCompactProcedure.class);

  private final SparkSession session;
  private final TableCatalog catalog;
  private final Procedure paimons;

  ColumnarCompactProcedure(SparkSession session, TableCatalog catalog, Procedure paimons) {
    this.session = session;
    this.catalog = catalog;
    this.paimons = paimons;
  }

  @Override
  public ProcedureParameter[] parameters() {
    return paimons.parameters();
  }

  @Override
  public StructType outputType() {
    return paimons.outputType();
  }

  @Override
  public InternalRow[] call(InternalRow values) {
    return Shells.reporting(() -> compactOrDelegate(values));
  }

  private InternalRow[] compactOrDelegate(InternalRow values) {
    CompactArguments arguments = CompactArguments.of(parameters(), values);
    DataSourceV2Relation relation = arguments.areConsistent() ? find(arguments.table()) : null;
    FileStoreTable stored =
        relation == null ? null : PaimonTables.of(relation.table()).orElse(null);
    if (relation == null || stored == null) {
      return paimons.call(values);
    }
    FileStoreTable table = LatestSchema.of(stored).copy(arguments.tableOptions());
    List<Refusal> reasons = CompactionSupport.reasons(table);
    if (!reasons.isEmpty()) {
      new DecimalSums(table.coreOptions(), table.rowType())
          .checkSafeForPaimonsWriter(table.fullName());
      LOG.warn(
          "Paimon's own code compacts {}: {}",
          table.fullName(),
          reasons.stream().map(reason -> reason + ". " + reason.remedy()).toList());
    }
    if (!reasons.isEmpty() || !arguments.suit(table)) {
      return byPaimon(values, relation, stored, arguments.order() != OrderType.NONE);
    }
    PartitionPredicate partitions =
        arguments.partitions() != null
            ? SparkProcedureUtils.convertPartitionsToPartitionPredicate(
                arguments.partitions(), stored, session)
            : SparkProcedureUtils.convertToPartitionPredicate(
                arguments.where(), stored.schema().logicalPartitionType(), session, relation);
    FileStoreTable guarded = CommitGuard.of(table, CommitGuard.Reads.NOTHING).on(table);
    Reruns.untilCommitted(guarded, () -> compact(new CompactScope(guarded, partitions, arguments)));
    return done(relation);
  }

  /** Paimon's procedure loads its table by name, so it gets a catalog that has the guarded one. */
  private InternalRow[] byPaimon(
      InternalRow values, DataSourceV2Relation relation, FileStoreTable table, boolean sorts) {
    FileStoreTable guarded =
        CommitGuard.forPaimonsWriter(
            table, sorts ? CommitGuard.Reads.ROWS : CommitGuard.Reads.NOTHING);
    var guarding =
        new DelegatingCatalogExtension() {
          @Override
          public Table loadTable(Identifier unused) {
            return SparkTable.of(guarded);
          }
        };
    guarding.setDelegateCatalog(catalog);
    // A longer name could lead to another catalog.
    InternalRow renamed = values.copy();
    renamed.update(0, UTF8String.fromString(QuotingUtils.quoteIdentifier(table.name())));
    GuardedTables.committing(
        () -> CompactProcedure.builder().withTableCatalog(guarding).build().call(renamed));
    return done(relation);
  }

  private InternalRow[] done(DataSourceV2Relation relation) {
    SparkShimLoader.shim().classicApi().recacheByPlan(session, relation);
    return new InternalRow[] {new GenericInternalRow(new Object[] {true})};
  }

  private void compact(CompactScope scope) {
    FileStoreTable table = scope.table();
    CompactArguments arguments = scope.arguments();
    boolean full = arguments.full(table);
    try {
      if (arguments.order() != OrderType.NONE) {
        new SortCompaction(session, scope)
            .sortAll(
                Clustering.of(
                    table, table.partitionKeys(), arguments.order(), arguments.orderBy(), true));
      } else if (table.coreOptions().clusteringIncrementalEnabled()) {
        new SortCompaction(session, scope).clusterNewFiles(full);
      } else if (table.bucketMode() == BucketMode.BUCKET_UNAWARE) {
        CompactionCommit.ofCall(table, CompactionJob.ofFiles(session, table, scope.fileGroups()));
      } else {
        CompactionCommit.ofCall(
            table, CompactionJob.ofBuckets(session, table, scope.buckets(), full));
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** Null if the procedure's catalog has no such table. */
  private @Nullable DataSourceV2Relation find(String name) {
    var named = SparkUtils.catalogAndIdentifier("identifier for arg table", session, name, catalog);
    if (!named.catalog().equals(catalog)) {
      return null;
    }
    try {
      Identifier identifier = named.identifier();
      Table table = catalog.loadTable(identifier);
      return DataSourceV2Relation.create(table, Option.apply(catalog), Option.apply(identifier));
    } catch (NoSuchTableException e) {
      return null;
    }
  }
}
