package dev.spillway.changelog.split;

import java.io.IOException;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.apache.paimon.deletionvectors.DeletionVector;
import org.apache.paimon.fs.FileIO;
import org.apache.paimon.table.source.DeletionFile;
import org.apache.paimon.utils.RoaringBitmap32;

/**
 * A step with its deletion vectors applied.
 *
 * @param gone the records that are there before the commit only
 * @param come the records that are there after it only
 * @param shared those on both sides that may merge with the others
 */
public record StepParts(List<FilePart> gone, List<FilePart> come, List<FilePart> shared) {
  public static StepParts read(Step step, FileIO fileIO) throws IOException {
    StepParts parts = new StepParts(new ArrayList<>(), new ArrayList<>(), new ArrayList<>());
    Map<String, BucketFile> added = new LinkedHashMap<>();
    step.added().forEach(file -> added.put(step.visibility().identity(file), file));
    for (BucketFile old : step.removed()) {
      BucketFile current = added.remove(step.visibility().identity(old));
      if (current == null) {
        add(parts.gone, visible(old, fileIO));
        continue;
      }
      RoaringBitmap32 before = positions(old, fileIO);
      RoaringBitmap32 after = positions(current, fileIO);
      add(parts.gone, new FilePart(old, RoaringBitmap32.andNot(before, after)));
      add(parts.come, new FilePart(current, RoaringBitmap32.andNot(after, before)));
      if (step.visibility().merges()) {
        add(parts.shared, new FilePart(current, RoaringBitmap32.and(before, after)));
      }
    }
    for (BucketFile file : added.values()) {
      add(parts.come, visible(file, fileIO));
    }
    for (BucketFile file : step.shared()) {
      add(parts.shared, visible(file, fileIO));
    }
    return parts;
  }

  private static void add(List<FilePart> side, FilePart part) {
    if (part.rows() > 0) {
      side.add(part);
    }
  }

  private static FilePart visible(BucketFile file, FileIO fileIO) throws IOException {
    return new FilePart(file, file.deletionVector() == null ? null : positions(file, fileIO));
  }

  private static RoaringBitmap32 positions(BucketFile file, FileIO fileIO) throws IOException {
    RoaringBitmap32 positions = new RoaringBitmap32();
    DeletionFile vector = file.deletionVector();
    if (vector != null) {
      DeletionVector.read(fileIO, vector)
          .forEachDeletedPosition(position -> positions.add(Math.toIntExact(position)));
    }
    positions.flip(0, file.meta().rowCount());
    return positions;
  }
}
