package dev.spillway.spark.write.plan;

import dev.spillway.spark.settings.Settings;
import dev.spillway.spark.shim.Scala;
import dev.spillway.spark.write.CommitProtocol;
import dev.spillway.spark.write.PlannedWrite;
import dev.spillway.spark.write.WriteRequest;
import dev.spillway.spark.write.WriteTarget;
import dev.spillway.spark.write.WriterChoice;
import java.util.Map;
import org.apache.paimon.options.Options;
import org.apache.paimon.spark.SparkSource;
import org.apache.paimon.spark.SparkTable;
import org.apache.paimon.table.FileStoreTable;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SQLContext;
import org.apache.spark.sql.SaveMode;
import org.apache.spark.sql.connector.expressions.Transform;
import org.apache.spark.sql.sources.BaseRelation;
import org.apache.spark.sql.sources.CreatableRelationProvider;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.StructType;

/** Stands in for stock's source in {@code write.format("paimon").save(path)}. */
record PathWrite(SparkSource stock, Settings settings) implements CreatableRelationProvider {
  @Override
  public BaseRelation createRelation(
      SQLContext context,
      SaveMode mode,
      scala.collection.immutable.Map<String, String> parameters,
      Dataset<Row> data) {
    Map<String, String> options = Scala.map(parameters);
    // Stock refuses the other modes, and anything that is not a data table.
    if ((mode == SaveMode.Append || mode == SaveMode.Overwrite)
        && stock.getTable(data.schema(), new Transform[0], options) instanceof SparkTable loaded
        && loaded.getTable() instanceof FileStoreTable table) {
      WriteTarget target =
          mode == SaveMode.Append
              ? WriteTarget.append(table)
              : WriteTarget.overwrite(table, Map.of());
      var request =
          new WriteRequest(data.sparkSession(), target, data.schema(), Options.fromMap(options));
      WriterChoice choice = request.choice(settings);
      if (choice instanceof WriterChoice.Columnar) {
        new PlannedWrite(request, CommitProtocol.STATEMENT)
            .execute(data.queryExecution().analyzed());
        return new Written(context, data.schema());
      }
      choice.announce();
    }
    return stock.createRelation(context, mode, parameters, data);
  }

  @Override
  public boolean supportsDataType(DataType type) {
    return stock.supportsDataType(type);
  }

  private static final class Written extends BaseRelation {
    private final SQLContext context;
    private final StructType schema;

    Written(SQLContext context, StructType schema) {
      this.context = context;
      this.schema = schema;
    }

    @Override
    public SQLContext sqlContext() {
      return context;
    }

    @Override
    public StructType schema() {
      return schema;
    }
  }
}
