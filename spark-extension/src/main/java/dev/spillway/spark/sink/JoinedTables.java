package dev.spillway.spark.sink;

import static org.apache.spark.sql.functions.count;
import static org.apache.spark.sql.functions.lit;
import static org.apache.spark.sql.functions.sum;
import static org.apache.spark.sql.functions.xxhash64;

import dev.spillway.changelog.history.History;
import dev.spillway.spark.paimon.PaimonTables;
import dev.spillway.spark.shim.Scala;
import dev.spillway.spark.shim.SinkPlans;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.paimon.table.FileStoreTable;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.PaimonUtils;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.plans.logical.LocalRelation;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.OneRowRelation;
import org.apache.spark.sql.catalyst.plans.logical.Range;
import org.apache.spark.sql.execution.datasources.LogicalRelation;
import org.apache.spark.sql.execution.datasources.v2.DataSourceV2Relation;
import org.apache.spark.sql.types.ArrayType;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.MapType;
import org.apache.spark.sql.types.StructType;
import org.apache.spark.sql.types.VariantType;

/**
 * Tells whether the tables that a pipeline joins with have changed, by a checksum of the columns
 * that it reads. A Paimon table is read for that only once it has a new snapshot.
 */
final class JoinedTables {
  private static final String PROPERTY = "joined";

  private final SparkSession session;
  private final List<LogicalPlan> joined;
  private Optional<List<String>> summedAt = Optional.empty();
  private String checksum = "";

  JoinedTables(SparkSession session, List<LogicalPlan> joined) {
    this.session = session;
    this.joined = joined;
  }

  /** What a feeder must store to notice a change later. */
  Map<String, String> properties() {
    if (joined.isEmpty()) {
      return Map.of();
    }
    Optional<List<String>> now = snapshots();
    if (now.isEmpty() || !now.equals(summedAt)) {
      checksum = joined.stream().map(this::checksumOf).collect(Collectors.joining(" "));
      summedAt = now;
    }
    return Map.of(PROPERTY, checksum);
  }

  /** What has changed since these properties were taken, if anything. */
  Optional<String> changeSince(Map<String, String> earlier) {
    String before = earlier.get(PROPERTY);
    if (before == null || joined.isEmpty() || before.equals(properties().get(PROPERTY))) {
      return Optional.empty();
    }
    String names =
        leaves().map(JoinedTables::nameOf).distinct().collect(Collectors.joining(" or "));
    return Optional.of(
        "the other side of the query's join (%s) has changed, which the rows already written do not show"
            .formatted(names));
  }

  private String checksumOf(LogicalPlan plan) {
    List<Column> parts = new ArrayList<>(List.of(lit(0)));
    for (Attribute attribute : Scala.list(plan.output())) {
      Column column = SinkPlans.column(attribute);
      // The hash skips a null, so it could not tell which column had one.
      parts.add(column.isNull());
      parts.add(isFlat(attribute.dataType()) ? column : column.cast(DataTypes.StringType));
    }
    Column hash = xxhash64(parts.toArray(Column[]::new)).cast(DataTypes.createDecimalType(28, 0));
    return PaimonUtils.createDataset(session, plan)
        .agg(count(lit(1)), sum(hash))
        .first()
        .mkString(":");
  }

  private static boolean isFlat(DataType type) {
    return !(type instanceof MapType
        || type instanceof VariantType
        || type instanceof StructType
        || type instanceof ArrayType);
  }

  /** Empty if some table has no snapshots to go by. */
  private Optional<List<String>> snapshots() {
    List<String> snapshots = new ArrayList<>();
    for (LogicalPlan leaf : leaves().toList()) {
      Optional<FileStoreTable> table = PaimonTables.ofRelation(leaf);
      if (table.isPresent()) {
        snapshots.add(table.get().latestSnapshot().map(History::identity).orElse(""));
      } else if (!(leaf instanceof LocalRelation
          || leaf instanceof Range
          || leaf instanceof OneRowRelation)) {
        return Optional.empty();
      }
    }
    return Optional.of(snapshots);
  }

  private Stream<LogicalPlan> leaves() {
    return joined.stream().flatMap(JoinedTables::leavesOf);
  }

  private static Stream<LogicalPlan> leavesOf(LogicalPlan plan) {
    return Stream.concat(Stream.of(plan), Scala.list(plan.subqueriesAll()).stream())
        .flatMap(part -> Scala.list(part.collectLeaves()).stream());
  }

  private static String nameOf(LogicalPlan leaf) {
    if (leaf instanceof DataSourceV2Relation relation) {
      return relation.table().name();
    } else if (leaf instanceof LogicalRelation relation && relation.catalogTable().isDefined()) {
      return relation.catalogTable().get().qualifiedName();
    }
    return "the rows with the columns " + List.of(leaf.schema().fieldNames());
  }
}
