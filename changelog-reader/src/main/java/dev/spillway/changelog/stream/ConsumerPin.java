package dev.spillway.changelog.stream;

import dev.spillway.changelog.ChangeErrors;
import dev.spillway.changelog.ChangeOptions;
import dev.spillway.changelog.SourceTable;
import dev.spillway.changelog.history.History;
import dev.spillway.changelog.history.MetadataFiles;
import dev.spillway.changelog.history.Position;
import java.io.FileNotFoundException;
import java.time.Duration;
import java.util.Optional;
import org.apache.paimon.consumer.Consumer;
import org.apache.paimon.consumer.ConsumerManager;
import org.apache.paimon.fs.Path;
import org.apache.paimon.table.FileStoreTable;
import org.apache.paimon.utils.BranchManager;
import org.jspecify.annotations.Nullable;

/**
 * Keeps a stream's files from expiry. The consumer {@code <id>} holds the next snapshot to read, as
 * stock readers expect. The old rows are in the snapshot before it, which {@code <id>-base} holds.
 */
final class ConsumerPin {
  private static final Duration LONGEST_REFRESH = Duration.ofMinutes(1);

  private final FileStoreTable paimon;
  private final ConsumerManager consumers;
  private final String id;
  private final String baseId;
  private final long refreshNanos;
  private @Nullable Position pinned;
  private long writtenAt;

  static Optional<ConsumerPin> of(SourceTable table) {
    return table.options().find(ChangeOptions.CONSUMER_ID).map(id -> new ConsumerPin(table, id));
  }

  private ConsumerPin(SourceTable table, String id) {
    if (id.isEmpty() || id.contains("/") || id.contains("\\")) {
      throw ChangeErrors.badOption("consumer-id", id, "a name without slashes");
    }
    if (table.options().flag("consumer.changelog-only")) {
      throw ChangeErrors.unsupported(
          table.name(),
          "'consumer.changelog-only' lets the data files of 'consumer-id' expire",
          "Remove the option.");
    }
    this.paimon = table.paimon();
    this.consumers = paimon.consumerManager();
    this.id = id;
    this.baseId = id + "-base";
    this.refreshNanos =
        Optional.ofNullable(paimon.coreOptions().consumerExpireTime())
            .map(lifetime -> lifetime.dividedBy(4))
            .filter(refresh -> refresh.compareTo(LONGEST_REFRESH) < 0)
            .orElse(LONGEST_REFRESH)
            .toNanos();
  }

  /** Where an earlier reader with this id stopped. */
  Optional<Position> progress(History history, StockProgress stock) {
    return stored(id)
        .map(
            next ->
                stored(baseId).isPresent()
                    ? history.before(next)
                    : stock.fromNextSnapshot(next, "the consumer '" + id + "'"));
  }

  /** Makes sure that everything after this position is held, without releasing anything. */
  void hold(Position position) {
    if (pinned == null) {
      long held = stored(baseId).orElse(Long.MAX_VALUE);
      // A restarted query may yet replay from an older pin.
      boolean older = held < position.snapshot() && stored(id).isPresent();
      write(older ? Position.unverified(held, position.schema()) : position);
    } else if (System.nanoTime() - writtenAt > refreshNanos) {
      // Consumers expire by the age of their files.
      write(pinned);
    }
  }

  /** Releases what only the changes up to this position needed. */
  void moveTo(Position position) {
    if (position.equals(pinned)) {
      hold(position);
    } else {
      write(position);
    }
  }

  private Optional<Long> stored(String name) {
    String branch = BranchManager.branchPath(paimon.location(), paimon.snapshotManager().branch());
    return MetadataFiles.read(
            paimon.fileIO(),
            new Path(branch + "/consumer/consumer-" + name),
            () ->
                consumers
                    .consumer(name)
                    .orElseThrow(() -> new FileNotFoundException("it exists, but does not open")))
        .map(Consumer::nextSnapshot);
  }

  private void write(Position position) {
    consumers.resetConsumer(baseId, new Consumer(position.snapshot()));
    if (position.loading()) {
      // A reader that resumed from here would miss the rest of the initial rows.
      consumers.deleteConsumer(id);
    } else {
      consumers.resetConsumer(id, new Consumer(position.snapshot() + 1));
    }
    pinned = position;
    writtenAt = System.nanoTime();
  }
}
