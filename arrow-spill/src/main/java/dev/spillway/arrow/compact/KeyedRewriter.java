package dev.spillway.arrow.compact;

import dev.spillway.arrow.column.Batch;
import dev.spillway.arrow.column.BatchSource;
import dev.spillway.arrow.merge.KeyFinder;
import dev.spillway.arrow.merge.RecordMerge;
import dev.spillway.arrow.merge.SequenceTies;
import dev.spillway.arrow.record.MergeSemantics;
import dev.spillway.arrow.record.RecordLayout;
import dev.spillway.arrow.scan.DataFileReader;
import dev.spillway.arrow.scan.Rows;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.paimon.CoreOptions;
import org.apache.paimon.CoreOptions.ChangelogProducer;
import org.apache.paimon.KeyValue;
import org.apache.paimon.KeyValueFileStore;
import org.apache.paimon.compact.CompactResult;
import org.apache.paimon.data.BinaryRow;
import org.apache.paimon.data.InternalRow;
import org.apache.paimon.deletionvectors.BucketedDvMaintainer;
import org.apache.paimon.deletionvectors.DeletionVector;
import org.apache.paimon.io.DataFileMeta;
import org.apache.paimon.manifest.ManifestEntry;
import org.apache.paimon.mergetree.Levels;
import org.apache.paimon.mergetree.MergeTreeWriter;
import org.apache.paimon.mergetree.SortedRun;
import org.apache.paimon.mergetree.compact.CompactRewriter;
import org.apache.paimon.mergetree.compact.MergeTreeCompactManager;
import org.apache.paimon.operation.AbstractFileStoreWrite.WriterContainer;
import org.apache.paimon.reader.RecordReader;
import org.apache.paimon.table.FileStoreTable;
import org.apache.paimon.types.RowType;
import org.apache.paimon.utils.IOFunction;
import org.jspecify.annotations.Nullable;

/**
 * Rewrites the files that Paimon has chosen in one bucket of a primary-key table.
 *
 * <p>A table "needs lookups" if it has deletion vectors, the first-row engine or {@code
 * force-lookup}. There, a key that leaves level 0 is also looked for in the levels above the
 * output. Under the producer {@code lookup}, that also gives the changelog. Under {@code
 * full-compaction}, a compaction into the top level does.
 */
final class KeyedRewriter implements CompactRewriter {
  private static final RowType NO_VALUES = RowType.of();

  private final Rewrites rewrites;
  private final FileStoreTable table;
  private final CoreOptions options;
  private final BinaryRow partition;
  private final int bucket;
  private final boolean overwrite;
  private final CompactRewriter replaced;
  private final Supplier<WriterContainer<?>> restored;

  /** {@code restored} gives the bucket's levels and vectors, which exist only after this does. */
  KeyedRewriter(
      Rewrites rewrites,
      BinaryRow partition,
      int bucket,
      boolean overwrite,
      CompactRewriter replaced,
      Supplier<WriterContainer<?>> restored) {
    this.rewrites = rewrites;
    this.table = rewrites.table;
    this.options = table.coreOptions();
    this.partition = partition;
    this.bucket = bucket;
    this.overwrite = overwrite;
    this.replaced = replaced;
    this.restored = restored;
  }

  @Override
  public CompactResult rewrite(int level, boolean dropDelete, List<List<SortedRun>> sections)
      throws IOException {
    List<DataFileMeta> inputs = filesOf(sections);
    CompactResult result;
    try (Rewrites.Output output = rewrites.newOutput(partition, bucket, level, 0)) {
      List<DataFileMeta> changelog = merge(level, dropDelete, sections, output);
      result = new CompactResult(inputs, output.finish(), changelog);
    }
    BucketedDvMaintainer vectors = vectors();
    if (vectors != null) {
      inputs.forEach(file -> vectors.removeDeletionVectorOf(file.fileName()));
    }
    return result;
  }

  @Override
  public CompactResult upgrade(int level, DataFileMeta file) throws IOException {
    List<DataFileMeta> moved = List.of(file);
    List<List<SortedRun>> alone = List.of(List.of(SortedRun.fromSingle(file)));
    boolean hasVectors = vectors() != null;
    if (looksUp(level, moved)) {
      boolean holdsTombstones = file.deleteRowCount().orElse(1L) > 0;
      boolean mayChange = level < levels().maxLevel() && !MergeSemantics.newestWins(options);
      if (mayChange || (hasVectors && holdsTombstones)) {
        return rewrite(level, hasVectors, alone);
      }
    }
    List<DataFileMeta> changelog = List.of();
    if (storesChanges(level, moved)) {
      changelog = merge(level, false, alone, null);
    } else if (hasVectors && looksUp(level, moved)) {
      markReplaced(file, levelsAbove(level));
    }
    return new CompactResult(moved, List.of(file.upgrade(level)), changelog);
  }

  @Override
  public void close() throws IOException {
    replaced.close();
  }

  private boolean looksUp(int level, List<DataFileMeta> inputs) {
    return options.needLookup()
        && options.changelogProducer() != ChangelogProducer.FULL_COMPACTION
        && level > 0
        && inputs.stream().anyMatch(file -> file.level() == 0);
  }

  /** An overwrite commits no changelog. */
  private boolean storesChanges(int level, List<DataFileMeta> inputs) {
    return !overwrite
        && switch (options.changelogProducer()) {
          case NONE, INPUT -> false;
          case LOOKUP -> looksUp(level, inputs);
          case FULL_COMPACTION -> level == levels().maxLevel();
        };
  }

  /**
   * Merges the sections, and returns the files of their changelog, if they have one.
   *
   * @param output null where the input stays as it is
   */
  private List<DataFileMeta> merge(
      int level,
      boolean dropDelete,
      List<List<SortedRun>> sections,
      Rewrites.@Nullable Output output)
      throws IOException {
    List<DataFileMeta> inputs = filesOf(sections);
    boolean looksUp = looksUp(level, inputs);
    boolean storesChanges = storesChanges(level, inputs);
    RowType values = rewrites.shape(level).layout().valueType();
    RecordMerge merge = newMerge(values, looksUp);
    RecordLayout layout = merge.layout();
    List<List<DataFileMeta>> above = looksUp ? levelsAbove(level) : List.of();
    try (Rewrites.Output changelog =
            storesChanges ? rewrites.newChangelog(partition, bucket, level) : null;
        OlderRecords older = above.isEmpty() ? null : olderRecords(layout, above, storesChanges)) {
      var pass =
          new MergePass(rewrites, merge, dropDelete, older, output, changelog, lastTopLevel());
      SequenceTies ties = new SequenceTies(table, partition, bucket, rewrites.context.paimonDisk());
      if (ties.existAmong(SequenceTies.suspects(inputs, keyOrder(), options))) {
        BatchSource records = merge.run(inReadOrder(ties, inputs, values), 0);
        long readerBytes =
            rewrites.readerBytes(inputs) * Math.min(inputs.size(), options.sortSpillThreshold());
        pass.run(
            List.of(
                Unexpired.of(records, options, layout, () -> layout.newBatch(rewrites.allocator))),
            () -> readerBytes);
      } else {
        IOFunction<DataFileMeta, BatchSource> opener =
            output == null ? liveRecords(values) : unexpiredRecords(layout, values);
        for (List<SortedRun> section : sections) {
          try (SectionRuns runs = new SectionRuns(rewrites, merge, opener, pass.outputBytes())) {
            pass.run(runs.open(section), runs::retainedBytes);
          }
        }
      }
      return changelog == null ? List.of() : changelog.finish();
    }
  }

  private IOFunction<DataFileMeta, BatchSource> unexpiredRecords(
      RecordLayout layout, RowType values) {
    IOFunction<DataFileMeta, BatchSource> live = liveRecords(values);
    return file ->
        Unexpired.of(
            live.apply(file), options, layout, () -> layout.newStoredBatch(rewrites.allocator));
  }

  private static List<DataFileMeta> filesOf(List<List<SortedRun>> sections) {
    return sections.stream().flatMap(List::stream).flatMap(run -> run.files().stream()).toList();
  }

  /** Marks the older records of a file's keys as deleted, and reads no value. */
  private void markReplaced(DataFileMeta file, List<List<DataFileMeta>> above) throws IOException {
    if (above.isEmpty()) {
      return;
    }
    RecordMerge merge = newMerge(NO_VALUES, true);

    try (OlderRecords older = olderRecords(merge.layout(), above, false);
        BatchSource keys = merge.run(List.of(file), liveRecords(NO_VALUES))) {
      for (Batch batch = keys.next(); batch != null; batch = keys.next()) {
        rewrites.charge(0);
        for (int row = 0; row < batch.rows(); row++) {
          older.find(batch, row);
        }
      }
    }
  }

  /** The inputs' records as a plain read of the whole bucket orders them. */
  private RecordReader<List<KeyValue>> inReadOrder(
      SequenceTies ties, List<DataFileMeta> inputs, RowType values) throws IOException {
    Map<String, Integer> places = new HashMap<>();
    for (ManifestEntry entry :
        table.store().newScan().withPartitionBucket(partition, bucket).dropStats().plan().files()) {
      places.put(entry.fileName(), places.size());
    }
    // This write's own files are in no manifest yet, and will come last.
    List<DataFileMeta> listed = new ArrayList<>(levels().allFiles());
    listed.sort(Comparator.comparing(file -> places.getOrDefault(file.fileName(), places.size())));
    Set<String> names = inputs.stream().map(DataFileMeta::fileName).collect(Collectors.toSet());
    return ties.inReadOrder(
        listed, file -> names.contains(file.fileName()), values, DeletionVector.factory(vectors()));
  }

  private Comparator<InternalRow> keyOrder() {
    return ((KeyValueFileStore) table.store()).newKeyComparator();
  }

  private RecordMerge newMerge(RowType values, boolean looksUp) {
    return new RecordMerge(
        table, values, MergeSemantics.ofCompaction(table, looksUp), rewrites.allocator);
  }

  private IOFunction<DataFileMeta, BatchSource> liveRecords(RowType values) {
    DataFileReader files = DataFileReader.ofRecords(table, values, List.of(), rewrites.reads);
    BucketedDvMaintainer vectors = vectors();
    return file -> {
      DeletionVector deleted =
          vectors == null ? null : vectors.deletionVectors().get(file.fileName());
      return files.open(partition, bucket, file, Rows.ALL.without(deleted));
    };
  }

  private OlderRecords olderRecords(
      RecordLayout layout, List<List<DataFileMeta>> above, boolean forChangelog) {
    OlderRecords.Use use = OlderRecords.Use.of(options, forChangelog);
    boolean merges = use == OlderRecords.Use.MERGED_WITH_THEM;
    RecordMerge merge = newMerge(merges ? layout.valueType() : NO_VALUES, true);
    DataFileReader files =
        merges
            ? DataFileReader.ofRecords(table, layout.valueType(), List.of(), rewrites.reads)
            : DataFileReader.ofKeys(table, List.of(), rewrites.reads);
    IOFunction<DataFileMeta, BatchSource> opener =
        file -> files.open(partition, bucket, file, Rows.ALL.withPositions());
    List<KeyFinder> cursors = above.stream().map(level -> merge.finder(level, opener, 0)).toList();
    return new OlderRecords(layout, cursors, use, vectors());
  }

  /** The files of each higher level that has any, lowest first. */
  private List<List<DataFileMeta>> levelsAbove(int level) {
    Levels levels = levels();
    return IntStream.rangeClosed(level + 1, levels.maxLevel())
        .mapToObj(higher -> levels.runOfLevel(higher).files())
        .filter(files -> !files.isEmpty())
        .toList();
  }

  /**
   * Where the last full compaction ended. The options' top level is higher once the trigger was
   * raised, but only a full compaction ever fills a bucket's highest level.
   */
  private int lastTopLevel() {
    int highest = levels().nonEmptyHighestLevel();
    return highest > 0 ? highest : levels().maxLevel();
  }

  private Levels levels() {
    MergeTreeWriter writer = (MergeTreeWriter) restored.get().writer;
    return ((MergeTreeCompactManager) writer.compactManager()).levels();
  }

  private @Nullable BucketedDvMaintainer vectors() {
    return restored.get().deletionVectorsMaintainer;
  }
}
