package dev.spillway.changelog;

import static org.assertj.core.api.Assertions.assertThat;

import dev.spillway.changelog.cache.LookupCache;
import dev.spillway.changelog.cache.ReadMetrics;
import dev.spillway.changelog.cache.TaskScope;
import dev.spillway.changelog.diff.ChangeReader;
import dev.spillway.changelog.history.Position;
import dev.spillway.changelog.history.Timestamps;
import dev.spillway.changelog.plan.BatchRange;
import dev.spillway.changelog.plan.SplitFilter;
import dev.spillway.changelog.split.ChangeSplit;
import dev.spillway.changelog.stream.ChangeStream;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import java.util.function.ToLongFunction;
import org.apache.paimon.types.RowKind;
import org.apache.paimon.utils.InstantiationUtil;

/** Drives a stream as an engine would: plans, ships each split, reads it, and keeps the offset. */
public final class TestStream {
  public static final Timestamps UTC =
      new Timestamps(ZoneOffset.UTC, (text, zone) -> Optional.empty());

  public final LookupCache cache;
  public final List<ReadMetrics> metrics = new ArrayList<>();
  public final String id = UUID.randomUUID().toString();
  private final HistoryTable table;
  private SourceTable source;
  private ChangeStream stream;
  private String offset;

  public TestStream(HistoryTable table, String options) {
    this(table, options, new LookupCache());
  }

  public TestStream(HistoryTable table, String options, LookupCache cache) {
    this.table = table;
    this.cache = cache;
    restart(options);
    offset = stream.begin().toJson();
  }

  /** Forgets everything but the offset and the executor's cache. */
  public void restart(String options) {
    source = table.open(options);
    stream = new ChangeStream(source, UTC);
  }

  public void endAtLatest() {
    stream.endAtLatest();
  }

  public void resumeFrom(String json) {
    offset = json;
  }

  /** Runs one micro-batch, or returns null if there is nothing to run. */
  public List<Change> nextBatch() throws Exception {
    Position from = stream.position(offset);
    Position to = stream.next(from, true);
    if (to.equals(from)) {
      return null;
    }
    List<Change> changes = read(source, stream.plan(from, to), table.scope(cache, id), metrics);
    offset = to.toJson();
    stream.commit(to);
    return changes;
  }

  public List<Change> drain() throws Exception {
    metrics.clear();
    List<Change> changes = new ArrayList<>();
    for (List<Change> batch = nextBatch(); batch != null; batch = nextBatch()) {
      changes.addAll(batch);
    }
    return changes;
  }

  public List<String> brief() throws Exception {
    return drain().stream().map(Change::brief).toList();
  }

  /** A metric's total over the last {@link #drain}. */
  public long total(ToLongFunction<ReadMetrics> metric) {
    return metrics.stream().mapToLong(metric).sum();
  }

  public static List<Change> batch(HistoryTable table, String options) throws Exception {
    SourceTable source = table.open(options);
    LookupCache cache = new LookupCache();
    List<ChangeSplit> splits = BatchRange.fromOptions(source, UTC).plan(SplitFilter.ALL);
    List<Change> changes = read(source, splits, table.scope(cache, null), new ArrayList<>());
    assertThat(cache.usage()).isEqualTo(new LookupCache.Usage(0, 0, 0, 0));
    return changes;
  }

  /** Also checks that each key comes from one task, in order, with each -U just before its +U. */
  private static List<Change> read(
      SourceTable source, List<ChangeSplit> splits, TaskScope scope, List<ReadMetrics> metrics)
      throws Exception {
    List<Change> all = new ArrayList<>();
    Set<String> keysOfOtherTasks = new HashSet<>();
    for (ChangeSplit split : splits) {
      List<Change> changes = new ArrayList<>();
      try (ChangeReader reader = new ChangeReader(source, InstantiationUtil.clone(split), scope)) {
        changes.addAll(Change.allOf(reader, source.schema().logicalRowType()));
        metrics.add(reader.metrics());
      }
      assertThat(changes).isSortedAccordingTo(Comparator.comparingLong(Change::snapshot));
      for (int i = 0; i < changes.size(); i++) {
        if (changes.get(i).kind() == RowKind.UPDATE_BEFORE) {
          assertThat(changes.get(i + 1).kind()).isEqualTo(RowKind.UPDATE_AFTER);
          assertThat(changes.get(i + 1).key()).isEqualTo(changes.get(i).key());
        }
      }
      assertThat(changes).noneMatch(change -> keysOfOtherTasks.contains(change.key()));
      changes.forEach(change -> keysOfOtherTasks.add(change.key()));
      all.addAll(changes);
    }
    return all;
  }
}
