package dev.spillway.spark.view.plan;

import dev.spillway.spark.commit.SourceRecord;
import dev.spillway.spark.shim.LeafCommand;
import dev.spillway.spark.shim.StoredQueries;
import dev.spillway.spark.view.Pins;
import dev.spillway.spark.view.StoredView;
import dev.spillway.spark.view.ViewName;
import dev.spillway.spark.view.ViewQuery;
import java.util.List;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** DROP MATERIALIZED VIEW. The pins go first, since nothing would find them afterwards. */
record DropView(List<String> name, boolean ifExists) implements LeafCommand.Body {
  private static final Logger LOG = LoggerFactory.getLogger(DropView.class);

  @Override
  public List<Row> run(SparkSession session) {
    ViewName named = ViewName.of(session, name);
    if (ifExists && named.load().isEmpty()) {
      return List.of();
    }
    StoredView view = StoredView.require(named);
    var pins = new Pins(view);
    SourceRecord.of(view.table())
        .feeders()
        .forEach(feeder -> feeder.sources().forEach(pins::release));
    try {
      // A refresh that stopped may have pinned sources that the record lacks.
      new ViewQuery(session, named, view.definition()).sources().forEach(pins::release);
    } catch (Exception e) {
      LOG.info(
          "The query of {} no longer resolves, so only its recorded sources are freed", named, e);
    }
    StoredQueries.uncache(session, named.parts());
    view.drop();
    return List.of();
  }
}
