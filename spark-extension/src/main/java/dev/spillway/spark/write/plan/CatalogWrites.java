package dev.spillway.spark.write.plan;

import dev.spillway.spark.paimon.PaimonTables;
import dev.spillway.spark.shim.Scala;
import dev.spillway.spark.write.WriteRequest;
import dev.spillway.spark.write.WriteTarget;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import org.apache.paimon.options.Options;
import org.apache.paimon.spark.commands.PaimonDynamicPartitionOverwriteCommand;
import org.apache.paimon.spark.write.BaseWriteBuilder;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.plans.logical.AppendData;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.OverwriteByExpression;
import org.apache.spark.sql.catalyst.plans.logical.OverwritePartitionsDynamic;
import org.apache.spark.sql.catalyst.plans.logical.V2WriteCommand;
import org.apache.spark.sql.connector.catalog.SupportsWrite;
import org.apache.spark.sql.connector.catalog.Table;
import org.apache.spark.sql.connector.expressions.filter.Predicate;
import org.apache.spark.sql.connector.write.LogicalWriteInfoImpl;
import org.apache.spark.sql.connector.write.SupportsOverwrite;
import org.apache.spark.sql.connector.write.WriteBuilder;
import org.apache.spark.sql.execution.datasources.v2.DataSourceV2Relation;
import org.apache.spark.sql.execution.datasources.v2.DataSourceV2Strategy$;
import org.apache.spark.sql.internal.connector.PredicateUtils;
import org.apache.spark.sql.sources.And;
import org.apache.spark.sql.sources.Filter;
import org.apache.spark.sql.types.StructType;
import org.apache.spark.sql.util.CaseInsensitiveStringMap;
import scala.Option;

/**
 * Reads a {@link WriteRequest} out of a V2 write command. It asks stock's own write builder, which
 * sees through a staged table, and rejects the overwrite conditions that stock rejects.
 */
final class CatalogWrites {
  private final SparkSession session;
  private final V2WriteCommand command;
  private final DataSourceV2Relation relation;

  CatalogWrites(SparkSession session, V2WriteCommand command, DataSourceV2Relation relation) {
    this.session = session;
    this.command = command;
    this.relation = relation;
  }

  static boolean isPaimon(Table table) {
    return PaimonTables.of(table).isPresent() || PaimonTables.isStaged(table);
  }

  /** Empty if the command is no insert, or is one that stock is about to refuse. */
  Optional<WriteRequest> request() {
    if (command instanceof AppendData append) {
      Map<String, String> options = optionsOf(append.writeOptions());
      return PaimonTables.writtenBy(stockBuilder(options))
          .map(table -> request(WriteTarget.append(table), append.analyzedQuery(), options));
    } else if (command instanceof OverwriteByExpression overwrite) {
      Map<String, String> options = optionsOf(overwrite.writeOptions());
      return overwriteTarget(stockBuilder(options), overwrite.deleteExpr())
          .map(target -> request(target, overwrite.analyzedQuery(), options));
    } else if (command instanceof OverwritePartitionsDynamic overwrite) {
      Map<String, String> options = optionsOf(overwrite.writeOptions());
      return PaimonTables.writtenBy(stockBuilder(options))
          .map(table -> request(WriteTarget.overwriteDynamic(table), Option.empty(), options));
    } else if (command instanceof PaimonDynamicPartitionOverwriteCommand overwrite) {
      // Only this command of stock's also takes its write options from the table.
      Map<String, String> options = new HashMap<>(overwrite.fileStoreTable().options());
      options.putAll(Scala.map(overwrite.writeOptions()));
      return Optional.of(
          request(
              WriteTarget.overwriteDynamic(overwrite.fileStoreTable()), Option.empty(), options));
    }
    return Optional.empty();
  }

  private WriteRequest request(
      WriteTarget target, Option<LogicalPlan> analyzed, Map<String, String> options) {
    // The optimizer tightens nested nullability, which must not leak into a merged schema.
    StructType input = (analyzed.isDefined() ? analyzed.get() : command.query()).schema();
    return new WriteRequest(session, target, input, Options.fromMap(options));
  }

  private Map<String, String> optionsOf(scala.collection.Map<String, String> writeOptions) {
    Map<String, String> options = new HashMap<>(relation.options().asCaseSensitiveMap());
    options.putAll(Scala.map(writeOptions));
    return new CaseInsensitiveStringMap(options);
  }

  private WriteBuilder stockBuilder(Map<String, String> options) {
    return ((SupportsWrite) relation.table())
        .newWriteBuilder(
            new LogicalWriteInfoImpl(
                UUID.randomUUID().toString(),
                command.query().schema(),
                new CaseInsensitiveStringMap(options),
                Optional.empty(),
                Optional.empty()));
  }

  private static Optional<WriteTarget> overwriteTarget(WriteBuilder builder, Expression condition) {
    if (!(builder instanceof BaseWriteBuilder stock)) {
      return Optional.empty();
    }
    List<Filter> filters = new ArrayList<>();
    for (Expression conjunct : Scala.list(stock.splitConjunctivePredicates(condition))) {
      Option<Predicate> predicate = DataSourceV2Strategy$.MODULE$.translateFilterV2(conjunct);
      Option<Filter> filter = predicate.flatMap(PredicateUtils::toV1);
      if (filter.isEmpty()) {
        return Optional.empty();
      }
      filters.add(filter.get());
    }
    ((SupportsOverwrite) stock).overwrite(filters.toArray(Filter[]::new));
    Filter all = filters.stream().reduce(And::new).orElseThrow();
    Map<String, String> partition =
        stock.isTruncate(all)
            ? Map.of()
            : Scala.map(stock.convertPartitionFilterToMap(all, stock.partitionRowType()));
    return PaimonTables.writtenBy(stock).map(table -> WriteTarget.overwrite(table, partition));
  }
}
