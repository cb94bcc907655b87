package dev.spillway.changelog.diff;

import dev.spillway.arrow.Closing;
import dev.spillway.arrow.merge.SequenceTies;
import dev.spillway.arrow.task.SpillDisk;
import dev.spillway.changelog.SourceTable;
import dev.spillway.changelog.split.BucketFile;
import dev.spillway.changelog.split.BucketId;
import dev.spillway.changelog.split.Contest;
import java.io.Closeable;
import java.io.IOException;
import java.util.Collection;
import java.util.List;
import java.util.stream.Collectors;
import org.apache.paimon.KeyValue;
import org.apache.paimon.deletionvectors.DeletionVector;
import org.apache.paimon.disk.IOManager;
import org.apache.paimon.io.DataFileMeta;
import org.apache.paimon.reader.RecordReader;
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
  boolean hasTies(Contest contest) throws IOException {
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

  /** The records of one bucket's files, as a plain read orders them. */
  RecordReader<List<KeyValue>> inReadOrder(List<BucketFile> files) throws IOException {
    List<DataFileMeta> metas = BucketFile.metas(files);
    var deletions =
        DeletionVector.factory(
            table.paimon().fileIO(),
            metas,
            files.stream().map(BucketFile::deletionVector).toList());
    return ties(files).inReadOrder(metas, file -> true, table.schema().logicalRowType(), deletions);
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

  static Collection<List<BucketFile>> byBucket(List<BucketFile> files) {
    return files.stream().collect(Collectors.groupingBy(BucketFile::bucket)).values();
  }
}
