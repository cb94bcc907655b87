package dev.spillway.spark.view;

import dev.spillway.spark.commit.SourceVersion;
import java.util.Optional;
import org.apache.paimon.Snapshot;
import org.apache.paimon.consumer.Consumer;
import org.apache.paimon.consumer.ConsumerManager;
import org.apache.paimon.table.FileStoreTable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Keeps the snapshots that a view needs from expiry, with one of Paimon's consumers on each source.
 * A pin only saves work: without its snapshot, a view is refreshed in full.
 */
public final class Pins {
  private static final Logger LOG = LoggerFactory.getLogger(Pins.class);

  private final StoredView view;
  private final String consumer;

  public Pins(StoredView view) {
    this.view = view;
    this.consumer = "spillway-view-" + view.definition().id();
  }

  /** Holds this snapshot and the later ones, and lets go of nothing. */
  public void hold(Source source, long snapshot) {
    attempt(
        source,
        () -> {
          Optional<Consumer> held = source.paimon().consumerManager().consumer(consumer);
          if (held.isEmpty() || held.get().nextSnapshot() > snapshot) {
            moveTo(source, snapshot);
          }
        });
  }

  /** Holds only this snapshot and the later ones. That also renews a consumer that can expire. */
  public void moveTo(Source source, long snapshot) {
    var pin = new Consumer(Math.max(snapshot, Snapshot.FIRST_SNAPSHOT_ID));
    attempt(source, () -> source.paimon().consumerManager().resetConsumer(consumer, pin));
  }

  public void release(Source source) {
    attempt(source, () -> source.paimon().consumerManager().deleteConsumer(consumer));
  }

  /** The same for a source in the view's record, which the query may no longer name. */
  public void release(SourceVersion source) {
    FileStoreTable table = view.table();
    var consumers = new ConsumerManager(table.fileIO(), source.directory(table), source.branch());
    attempt(source.name(), () -> consumers.deleteConsumer(consumer));
  }

  /** A source may be one that this user can only read. */
  private void attempt(Object source, Runnable step) {
    try {
      step.run();
    } catch (RuntimeException e) {
      LOG.warn(
          "Could not update the consumer '{}' of {} for the view {}",
          consumer,
          source,
          view.name(),
          e);
    }
  }
}
