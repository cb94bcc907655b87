package dev.spillway.spark.shim;

import java.util.List;
import java.util.Map;
import org.apache.spark.sql.catalyst.expressions.AttributeReference;
import org.apache.spark.sql.catalyst.plans.logical.CreateTable;
import org.apache.spark.sql.catalyst.plans.logical.CreateTableAsSelect;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.MergeRows;
import org.apache.spark.sql.catalyst.plans.logical.MergeRows.Instruction;
import org.apache.spark.sql.catalyst.plans.logical.ReplaceTable;
import org.apache.spark.sql.catalyst.plans.logical.ReplaceTableAsSelect;
import org.apache.spark.sql.catalyst.plans.logical.SetTableProperties;
import org.apache.spark.sql.catalyst.plans.logical.TableSpec;
import org.apache.spark.sql.catalyst.plans.logical.UnresolvedDataSource;
import org.apache.spark.sql.catalyst.plans.logical.UnsetTableProperties;
import org.apache.spark.sql.catalyst.streaming.StreamingRelationV2;
import org.apache.spark.sql.catalyst.streaming.WriteToStream;
import org.apache.spark.sql.catalyst.util.CaseInsensitiveMap$;
import org.apache.spark.sql.connector.catalog.Identifier;
import org.apache.spark.sql.connector.catalog.Table;
import org.apache.spark.sql.execution.datasources.SaveIntoDataSourceCommand;
import org.apache.spark.sql.execution.datasources.v2.DataSourceV2Relation;
import org.apache.spark.sql.sources.CreatableRelationProvider;
import org.apache.spark.sql.util.CaseInsensitiveStringMap;
import scala.Option;
import scala.collection.immutable.Seq;

/** Catalyst's nodes with one part replaced. Java must name every field, and versions add some. */
public final class PlanCopies {
  private PlanCopies() {}

  public static LogicalPlan withSource(
      SaveIntoDataSourceCommand save, CreatableRelationProvider source) {
    return save.copy(save.query(), source, save.options(), save.mode());
  }

  public static LogicalPlan withSink(WriteToStream stream, Table sink) {
    return stream.copy(
        stream.name(),
        stream.resolvedCheckpointLocation(),
        sink,
        stream.outputMode(),
        stream.deleteCheckpointOnStop(),
        stream.inputQuery(),
        stream.catalogAndIdent(),
        stream.catalogTable());
  }

  public static LogicalPlan withOptions(UnresolvedDataSource source, Map<String, String> options) {
    return source.copy(
        source.format(),
        source.userSpecifiedSchema(),
        CaseInsensitiveMap$.MODULE$.apply(Scala.immutable(options)),
        source.isStreaming(),
        source.paths());
  }

  public static DataSourceV2Relation withOptions(
      DataSourceV2Relation relation, Map<String, String> options) {
    return relation.copy(
        relation.table(),
        relation.output(),
        relation.catalog(),
        relation.identifier(),
        new CaseInsensitiveStringMap(options));
  }

  public static DataSourceV2Relation withColumns(
      DataSourceV2Relation relation, Seq<AttributeReference> output, Option<Identifier> name) {
    return relation.copy(relation.table(), output, relation.catalog(), name, relation.options());
  }

  /** The relation over a table that no catalog holds. */
  public static DataSourceV2Relation withTable(
      DataSourceV2Relation relation, Table table, Seq<AttributeReference> output) {
    return relation.copy(table, output, Option.empty(), Option.empty(), relation.options());
  }

  public static LogicalPlan withTable(
      StreamingRelationV2 relation, Table table, Seq<AttributeReference> output) {
    return relation.copy(
        relation.source(),
        relation.sourceName(),
        table,
        relation.extraOptions(),
        output,
        relation.catalog(),
        relation.identifier(),
        relation.v1Relation());
  }

  public static TableSpec withProperties(
      TableSpec spec, Map<String, String> properties, Map<String, String> options) {
    return spec.copy(
        Scala.immutable(properties),
        spec.provider(),
        Scala.immutable(options),
        spec.location(),
        spec.comment(),
        spec.collation(),
        spec.serde(),
        spec.external());
  }

  public static LogicalPlan withSpec(CreateTable plan, TableSpec spec) {
    return plan.copy(plan.name(), plan.columns(), plan.partitioning(), spec, plan.ignoreIfExists());
  }

  public static LogicalPlan withSpec(ReplaceTable plan, TableSpec spec) {
    return plan.copy(plan.name(), plan.columns(), plan.partitioning(), spec, plan.orCreate());
  }

  public static LogicalPlan withSpec(
      CreateTableAsSelect plan, TableSpec spec, Map<String, String> writeOptions) {
    return plan.copy(
        plan.name(),
        plan.partitioning(),
        plan.query(),
        spec,
        Scala.immutable(writeOptions),
        plan.ignoreIfExists(),
        plan.isAnalyzed());
  }

  public static LogicalPlan withSpec(
      ReplaceTableAsSelect plan, TableSpec spec, Map<String, String> writeOptions) {
    return plan.copy(
        plan.name(),
        plan.partitioning(),
        plan.query(),
        spec,
        Scala.immutable(writeOptions),
        plan.orCreate(),
        plan.isAnalyzed());
  }

  public static LogicalPlan withProperties(
      SetTableProperties plan, Map<String, String> properties) {
    return plan.copy(plan.table(), Scala.immutable(properties));
  }

  public static LogicalPlan withKeys(UnsetTableProperties plan, List<String> keys) {
    return plan.copy(plan.table(), Scala.seq(keys), plan.ifExists());
  }

  public static LogicalPlan withInstructions(
      MergeRows merge,
      Seq<Instruction> matched,
      Seq<Instruction> sourceOnly,
      Seq<Instruction> targetOnly) {
    return merge.copy(
        merge.isSourceRowPresent(),
        merge.isTargetRowPresent(),
        matched,
        sourceOnly,
        targetOnly,
        merge.checkCardinality(),
        merge.output(),
        merge.child());
  }
}
