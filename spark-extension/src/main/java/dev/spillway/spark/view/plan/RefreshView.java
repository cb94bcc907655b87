package dev.spillway.spark.view.plan;

import dev.spillway.spark.commit.SourceRecord;
import dev.spillway.spark.shim.LeafCommand;
import dev.spillway.spark.view.StoredView;
import dev.spillway.spark.view.Versions;
import dev.spillway.spark.view.ViewDefinition;
import dev.spillway.spark.view.ViewErrors;
import dev.spillway.spark.view.ViewName;
import dev.spillway.spark.view.ViewQuery;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.RowFactory;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.StructType;

/** REFRESH MATERIALIZED VIEW. Each view of a cascade has a commit of its own. */
record RefreshView(List<String> name, boolean full, boolean cascade) implements LeafCommand.Body {
  static final StructType RESULT =
      ExplainRefresh.RESULT.add("rows_changed", DataTypes.LongType, false);

  @Override
  public List<Row> run(SparkSession session) {
    ViewName last = ViewName.of(session, name);
    List<ViewName> views = new ArrayList<>();
    if (cascade) {
      views.addAll(upstreamOf(session, last, queryOf(session, last)));
    }
    views.add(last);
    var versions = new Versions();
    List<Row> rows = new ArrayList<>();
    for (ViewName view : views) {
      SourceRecord.finishStoppedWrites(StoredView.require(view).table());
      Outcome outcome = Refresh.of(session, view, versions, refresh -> refresh.run(full));
      rows.add(
          RowFactory.create(
              view.toString(), outcome.method().toString(), outcome.reason(), outcome.rows()));
    }
    return rows;
  }

  /**
   * The views that this one reads at any depth, each after those that it reads. Refuses a cycle.
   */
  static List<ViewName> upstreamOf(SparkSession session, ViewName view, ViewQuery query) {
    Map<String, ViewName> found = new LinkedHashMap<>();
    visit(session, query, Map.of(query.definition().id(), view), found);
    return List.copyOf(found.values());
  }

  /** Views are known by their ids, since two catalogs can give one two names. */
  private static void visit(
      SparkSession session,
      ViewQuery query,
      Map<String, ViewName> readers,
      Map<String, ViewName> found) {
    for (ViewName view : query.views()) {
      ViewDefinition definition = StoredView.require(view).definition();
      if (readers.containsKey(definition.id())) {
        throw ViewErrors.cycle(
            Stream.concat(readers.values().stream(), Stream.of(view))
                .map(ViewName::toString)
                .toList());
      }
      if (!found.containsKey(definition.id())) {
        Map<String, ViewName> path = new LinkedHashMap<>(readers);
        path.put(definition.id(), view);
        visit(session, new ViewQuery(session, view, definition), path, found);
        found.put(definition.id(), view);
      }
    }
  }

  private static ViewQuery queryOf(SparkSession session, ViewName view) {
    return new ViewQuery(session, view, StoredView.require(view).definition());
  }
}
