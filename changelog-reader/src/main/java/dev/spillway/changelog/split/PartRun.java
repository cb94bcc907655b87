package dev.spillway.changelog.split;

import dev.spillway.arrow.column.BatchSource;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Objects;
import java.util.stream.Collectors;
import org.apache.paimon.data.InternalRow;
import org.apache.paimon.io.DataFileMeta;
import org.apache.paimon.mergetree.compact.IntervalPartition;
import org.apache.paimon.utils.IOFunction;

/** Parts of one bucket's files whose keys follow each other. */
public record PartRun(BucketId bucket, List<FilePart> parts) {
  /** Opens one of them. */
  public interface Opener {
    BatchSource open(FilePart part) throws IOException;
  }

  /** Arranges the parts in as few runs as their buckets and key ranges allow. */
  public static List<PartRun> of(List<FilePart> parts, Comparator<InternalRow> keyOrder) {
    List<PartRun> all = new ArrayList<>();
    parts.stream()
        .collect(Collectors.groupingBy(part -> part.file().bucket()))
        .forEach((bucket, inBucket) -> all.addAll(of(bucket, inBucket, keyOrder)));
    return all;
  }

  public List<DataFileMeta> files() {
    return FilePart.metas(parts);
  }

  /** The opener, for one of the {@link #files}. */
  public IOFunction<DataFileMeta, BatchSource> byFile(Opener opener) {
    var byFile = byFile(parts);
    return file -> opener.open(Objects.requireNonNull(byFile.get(file)));
  }

  private static List<PartRun> of(
      BucketId bucket, List<FilePart> parts, Comparator<InternalRow> keyOrder) {
    var byFile = byFile(parts);
    List<PartRun> runs = new ArrayList<>();
    for (var section : new IntervalPartition(FilePart.metas(parts), keyOrder).partition()) {
      // Sections are disjoint and in order, so a run can continue in the next one.
      for (int i = 0; i < section.size(); i++) {
        if (i == runs.size()) {
          runs.add(new PartRun(bucket, new ArrayList<>()));
        }
        section.get(i).files().stream().map(byFile::get).forEach(runs.get(i).parts::add);
      }
    }
    return runs;
  }

  private static IdentityHashMap<DataFileMeta, FilePart> byFile(List<FilePart> parts) {
    IdentityHashMap<DataFileMeta, FilePart> byFile = new IdentityHashMap<>(parts.size());
    parts.forEach(part -> byFile.put(part.meta(), part));
    return byFile;
  }
}
