package dev.spillway.spark.view.plan;

import dev.spillway.spark.commit.SourceRecord;
import dev.spillway.spark.shim.LeafCommand;
import dev.spillway.spark.shim.StoredQueries;
import dev.spillway.spark.shim.Trees;
import dev.spillway.spark.view.Pins;
import dev.spillway.spark.view.RefreshPolicy;
import dev.spillway.spark.view.StoredView;
import dev.spillway.spark.view.Versions;
import dev.spillway.spark.view.ViewDefinition;
import dev.spillway.spark.view.ViewErrors;
import dev.spillway.spark.view.ViewName;
import dev.spillway.spark.view.ViewProperties;
import dev.spillway.spark.view.ViewQuery;
import dev.spillway.spark.view.delta.Maintenance;
import java.util.List;
import java.util.Optional;
import java.util.UUID;
import org.apache.paimon.schema.Schema;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.View;

/** CREATE MATERIALIZED VIEW. If the query fails, a new view is gone again and an old one stays. */
record CreateView(
    List<String> name, String text, TableDesign design, boolean replace, boolean ifNotExists)
    implements LeafCommand.Body {
  @Override
  public List<Row> run(SparkSession session) {
    ViewName view = ViewName.of(session, name);
    Optional<StoredView> existing = StoredView.find(view);
    if (existing.isPresent() && ifNotExists) {
      return List.of();
    } else if (existing.isPresent() && !replace) {
      throw ViewErrors.cannot(
          "create", view, "it already exists", "Use CREATE OR REPLACE, or another name.");
    }
    ViewProperties.checkGiven(view, design.properties());
    checkNothingIsTemporary(session, view);
    String id =
        existing.map(it -> it.definition().id()).orElseGet(() -> UUID.randomUUID().toString());
    var query = new ViewQuery(session, view, ViewDefinition.of(session, view, id, text));
    if (existing.isPresent()) {
      RefreshView.upstreamOf(session, view, query);
    }
    query.underItsSettings(() -> create(session, view, query, existing));
    return List.of();
  }

  private Outcome create(
      SparkSession session, ViewName view, ViewQuery query, Optional<StoredView> existing) {
    TableDesign checked = design.checkedAgainst(view, query);
    Maintenance maintenance = Maintenance.of(query, checked.partitionKeys());
    if (RefreshPolicy.of(design.properties()) == RefreshPolicy.INCREMENTAL
        && maintenance.obstacle().isPresent()) {
      throw ViewErrors.cannot(
          "create",
          view,
          "it is to be refreshed incrementally, but " + maintenance.obstacle().get(),
          "Change the query, or leave '" + RefreshPolicy.PROPERTY.name() + "' at 'auto'.");
    }
    Schema schema = checked.schema(query, maintenance, existing.map(StoredView::table));
    if (existing.isPresent()) {
      return new Refresh(session, existing.get(), query, maintenance, schema, new Versions())
          .replace();
    }
    StoredView created = StoredView.create(view, schema);
    try {
      ViewProperties.checkRows(view, created.table().options());
      return new Refresh(session, created, query, maintenance, schema, new Versions()).run(true);
    } catch (SourceRecord.Overtaken filledByAnother) {
      throw filledByAnother;
    } catch (Exception failure) {
      try {
        query.sources().forEach(new Pins(created)::release);
        created.drop();
      } catch (RuntimeException second) {
        failure.addSuppressed(second);
      }
      throw failure;
    }
  }

  /** A temporary view can hide a table, which the stored query would then read in its place. */
  private void checkNothingIsTemporary(SparkSession session, ViewName view) {
    LogicalPlan plan =
        session.sessionState().analyzer().execute(StoredQueries.parse(session, text));
    for (LogicalPlan node : Trees.nodes(plan)) {
      if (node instanceof View used && used.isTempView()) {
        throw ViewErrors.cannot(
            "create",
            view,
            "its query reads the temporary view "
                + used.desc().identifier().table()
                + ", which a later session would not have",
            "Put that view's query in a WITH clause, or its rows in a table.");
      }
    }
  }
}
