package dev.spillway.spark.view.plan;

import dev.spillway.spark.shim.LeafCommand;
import dev.spillway.spark.view.Versions;
import dev.spillway.spark.view.ViewName;
import java.util.List;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.RowFactory;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.StructType;

/** EXPLAIN REFRESH MATERIALIZED VIEW. It runs no job and writes nothing. */
record ExplainRefresh(List<String> name) implements LeafCommand.Body {
  static final StructType RESULT =
      new StructType()
          .add("view_name", DataTypes.StringType, false)
          .add("method", DataTypes.StringType, false)
          .add("reason", DataTypes.StringType, false);

  @Override
  public List<Row> run(SparkSession session) {
    ViewName view = ViewName.of(session, name);
    Choice choice = Refresh.of(session, view, new Versions(), Refresh::explain);
    return List.of(RowFactory.create(view.toString(), choice.method().toString(), choice.reason()));
  }
}
