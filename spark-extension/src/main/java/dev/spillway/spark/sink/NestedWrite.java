package dev.spillway.spark.sink;

import dev.spillway.spark.shim.Scala;
import java.util.Map;
import java.util.function.Consumer;
import org.apache.paimon.table.FileStoreTable;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SQLContext;
import org.apache.spark.sql.SaveMode;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.execution.datasources.SaveIntoDataSourceCommand;
import org.apache.spark.sql.sources.BaseRelation;
import org.apache.spark.sql.sources.CreatableRelationProvider;
import org.apache.spark.sql.types.StructType;

/** A command that runs a write as a query of its own, so that there can be steps around it. */
public record NestedWrite(String description, FileStoreTable table, Consumer<Dataset<Row>> write)
    implements CreatableRelationProvider {
  public static NestedWrite ofSave(FileStoreTable table, Consumer<Dataset<Row>> write) {
    return new NestedWrite("SpillwaySave " + table.fullName(), table, write);
  }

  LogicalPlan command(LogicalPlan query, Map<String, String> options, boolean overwrites) {
    return new SaveIntoDataSourceCommand(
        query, this, Scala.immutable(options), overwrites ? SaveMode.Overwrite : SaveMode.Append);
  }

  @Override
  public BaseRelation createRelation(
      SQLContext context,
      SaveMode mode,
      scala.collection.immutable.Map<String, String> options,
      Dataset<Row> data) {
    write.accept(data);
    return new BaseRelation() {
      @Override
      public SQLContext sqlContext() {
        return context;
      }

      @Override
      public StructType schema() {
        return new StructType();
      }
    };
  }

  @Override
  public String toString() {
    return description;
  }
}
