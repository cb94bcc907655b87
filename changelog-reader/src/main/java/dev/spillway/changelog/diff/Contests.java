package dev.spillway.changelog.diff;

import dev.spillway.arrow.Closing;
import dev.spillway.arrow.merge.SequenceTies;
import dev.spillway.arrow.task.SpillDisk;
import dev.spillway.changelog.SourceTable;
import dev.spillway.changelog.TableErrors;
import dev.spillway.changelog.records.SortedRun;
import dev.spillway.changelog.split.BucketFile;
import dev.spillway.changelog.split.BucketId;
import dev.spillway.changelog.split.Contest;
import dev.spillway.changelog.split.Step;
import dev.spillway.changelog.split.Visibility;
import java.io.Closeable;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.List;
import java.util.stream.Collectors;
import org.apache.paimon.KeyValue;
import org.apache.paimon.data.InternalRow;
import org.apache.paimon.deletionvectors.DeletionVector;
import org.apache.paimon.disk.IOManager;
import org.apache.paimon.io.DataFileMeta;
import org.apache.paimon.reader.RecordReaderIterator;
import org.apache.paimon.shade.caffeine2.com.github.benmanes.caffeine.cache.Cache;
import org.apache.paimon.shade.caffeine2.com.github.benmanes.caffeine.cache.Caffeine;
import org.jspecify.annotations.Nullable;

/** Reads the steps whose files may hold a sequence tie. */
final class Contests implements Closeable {
  /** Pairs of files that were found not to tie. Files never change, so each is read once. */
  private static final Cache<List<Object>, Boolean> CLEARED =
      Caffeine.newBuilder().maximumSize(10_000).executor(Runnable::run).build();

  private final SourceTable table;
  private final SpillDisk disk;
  private @Nullable IOManager paimonDisk;

  Contests(SourceTable table, SpillDisk disk) {
    this.table = table;
    this.disk = disk;
  }

  /** Whether records do tie, on either side. */
  boolean exist(Contest contest) throws IOException {
    for (List<BucketFile> side : List.of(contest.before(), contest.after())) {
      for (List<BucketFile> files : byBucket(side)) {
        List<SequenceTies.Suspects> pairs =
            SequenceTies.suspects(
                    BucketFile.metas(files), table.keyOrder(), table.store().options())
                .stream()
                .filter(pair -> CLEARED.getIfPresent(nameOf(pair)) == null)
                .toList();
        if (ties(files).existAmong(pairs)) {
          return true;
        }
        pairs.forEach(pair -> CLEARED.put(nameOf(pair), true));
      }
    }
    return false;
  }

  /** Compares all rows of both sides, as a plain read shows them. */
  Diff diff(Step step, Contest contest, BeforeAfterMerger merger) {
    return new Reread(step, contest, merger);
  }

  @Override
  public void close() throws IOException {
    if (paimonDisk != null) {
      Closing.all(List.of(paimonDisk));
    }
  }

  private List<Object> nameOf(SequenceTies.Suspects pair) {
    return List.of(
        pair.first().fileName(), pair.second().fileName(), table.store().options().sequenceField());
  }

  private SequenceTies ties(List<BucketFile> files) throws IOException {
    if (paimonDisk == null) {
      paimonDisk = IOManager.create(disk.newFile().getParent());
    }
    BucketId id = files.get(0).bucket();
    return new SequenceTies(table.paimon(), id.partition(), id.bucket(), paimonDisk);
  }

  private static Collection<List<BucketFile>> byBucket(List<BucketFile> files) {
    return files.stream().collect(Collectors.groupingBy(BucketFile::bucket)).values();
  }

  private static final class Bucket {
    final RecordReaderIterator<List<KeyValue>> keys;
    final SortedRun.Side side;
    @Nullable List<KeyValue> records;

    Bucket(RecordReaderIterator<List<KeyValue>> keys, SortedRun.Side side) {
      this.keys = keys;
      this.side = side;
    }
  }

  private final class Reread implements Diff {
    private final Step step;
    private final Contest contest;
    private final BeforeAfterMerger merger;
    private final Comparator<InternalRow> keyOrder = table.keyOrder();
    private final List<Bucket> buckets = new ArrayList<>();
    private @Nullable InternalRow before;
    private @Nullable InternalRow after;

    Reread(Step step, Contest contest, BeforeAfterMerger merger) {
      this.step = step;
      this.contest = contest;
      this.merger = merger;
    }

    @Override
    public boolean next() throws IOException {
      if (buckets.isEmpty()) {
        open(contest.before(), SortedRun.Side.BEFORE);
        open(contest.after(), SortedRun.Side.AFTER);
      }
      for (InternalRow key = nextKey(); key != null; key = nextKey()) {
        before = row(key, SortedRun.Side.BEFORE);
        after = row(key, SortedRun.Side.AFTER);
        if (before == null ? after != null : (after == null || !merger.same(before, after))) {
          return true;
        }
      }
      return false;
    }

    @Override
    public @Nullable InternalRow before() {
      return before;
    }

    @Override
    public @Nullable InternalRow after() {
      return after;
    }

    @Override
    public void close() throws IOException {
      Closing.all(buckets.stream().map(bucket -> bucket.keys).toList());
    }

    private void open(List<BucketFile> all, SortedRun.Side side) throws IOException {
      for (List<BucketFile> files : byBucket(all)) {
        List<DataFileMeta> metas = BucketFile.metas(files);
        var vectors =
            DeletionVector.factory(
                table.paimon().fileIO(),
                metas,
                files.stream().map(BucketFile::deletionVector).toList());
        var keys =
            ties(files).inReadOrder(metas, file -> true, table.schema().logicalRowType(), vectors);
        buckets.add(new Bucket(new RecordReaderIterator<>(keys), side));
      }
    }

    private @Nullable InternalRow nextKey() {
      InternalRow least = null;
      for (Bucket bucket : buckets) {
        if (bucket.records == null && bucket.keys.hasNext()) {
          bucket.records = bucket.keys.next();
        }
        if (bucket.records != null
            && (least == null || keyOrder.compare(bucket.records.get(0).key(), least) < 0)) {
          least = bucket.records.get(0).key();
        }
      }
      return least;
    }

    private @Nullable InternalRow row(InternalRow key, SortedRun.Side side) {
      List<List<KeyValue>> showing = new ArrayList<>();
      boolean totals = step.visibility() == Visibility.MERGED_TOTALS;
      for (Bucket bucket : buckets) {
        List<KeyValue> records = bucket.records;
        if (bucket.side == side
            && records != null
            && keyOrder.compare(records.get(0).key(), key) == 0) {
          bucket.records = null;
          if (merger.merge(records, totals, side) != null) {
            showing.add(records);
          }
        }
      }
      if (showing.size() > 1) {
        throw TableErrors.keyInTwoBuckets(table.name(), step.snapshot());
      }
      return showing.isEmpty() ? null : merger.merge(showing.get(0), totals, side);
    }
  }
}
