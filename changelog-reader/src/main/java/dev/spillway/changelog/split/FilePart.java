package dev.spillway.changelog.split;

import java.util.List;
import org.apache.paimon.io.DataFileMeta;
import org.apache.paimon.utils.RoaringBitmap32;
import org.jspecify.annotations.Nullable;

/**
 * Some of a file's records.
 *
 * @param positions their places in the file, or null for all
 */
public record FilePart(BucketFile file, @Nullable RoaringBitmap32 positions) {
  public static FilePart whole(BucketFile file) {
    return new FilePart(file, null);
  }

  public DataFileMeta meta() {
    return file.meta();
  }

  public static List<DataFileMeta> metas(List<FilePart> parts) {
    return parts.stream().map(FilePart::meta).toList();
  }

  public long rows() {
    return positions == null ? meta().rowCount() : positions.getCardinality();
  }
}
