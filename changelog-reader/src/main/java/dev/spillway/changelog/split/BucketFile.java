package dev.spillway.changelog.split;

import java.io.IOException;
import java.io.ObjectInputStream;
import java.io.ObjectOutputStream;
import java.io.Serializable;
import java.util.List;
import java.util.Objects;
import org.apache.paimon.fs.Path;
import org.apache.paimon.io.DataFileMeta;
import org.apache.paimon.io.DataFileMetaSerializer;
import org.apache.paimon.manifest.ManifestEntry;
import org.apache.paimon.table.source.DeletionFile;
import org.apache.paimon.utils.FileStorePathFactory;
import org.jspecify.annotations.Nullable;

/** An immutable data file, with its place in the table and its deletion vector at one time. */
public final class BucketFile implements Serializable {
  private static final long serialVersionUID = 1L;

  private final BucketId bucket;
  private final int totalBuckets;
  private final @Nullable DeletionFile vector;
  private transient DataFileMeta meta;

  public BucketFile(ManifestEntry entry) {
    this(BucketId.of(entry), entry.totalBuckets(), entry.file().copyWithoutStats(), null);
  }

  private BucketFile(
      BucketId bucket, int totalBuckets, DataFileMeta meta, @Nullable DeletionFile vector) {
    this.bucket = bucket;
    this.totalBuckets = totalBuckets;
    this.meta = meta;
    this.vector = vector;
  }

  public static List<DataFileMeta> metas(List<BucketFile> files) {
    return files.stream().map(BucketFile::meta).toList();
  }

  public BucketFile withDeletionVector(@Nullable DeletionFile other) {
    return Objects.equals(vector, other) ? this : new BucketFile(bucket, totalBuckets, meta, other);
  }

  public BucketId bucket() {
    return bucket;
  }

  public int totalBuckets() {
    return totalBuckets;
  }

  public DataFileMeta meta() {
    return meta;
  }

  public String name() {
    return meta.fileName();
  }

  /** Where the positions of its deleted records are stored, if it has any. */
  public @Nullable DeletionFile deletionVector() {
    return vector;
  }

  public Path path(FileStorePathFactory paths) {
    return paths.createDataFilePathFactory(bucket.partition(), bucket.bucket()).toPath(meta);
  }

  /** Whether {@link #visibleRows} is exact. Old vectors do not state their size. */
  public boolean isCounted() {
    return vector == null || vector.cardinality() != null;
  }

  /** The records that its vector leaves, or at most that many. */
  public long visibleRows() {
    return meta.rowCount()
        - (vector == null ? 0 : Objects.requireNonNullElse(vector.cardinality(), 0L));
  }

  public double bytesPerRow() {
    return (double) meta.fileSize() / Math.max(1, meta.rowCount());
  }

  public boolean mayHoldTombstones() {
    return meta.deleteRowCount().orElse(1L) != 0;
  }

  long mostDeletedRows() {
    return meta.rowCount() - (isCounted() ? visibleRows() : 0);
  }

  String placement() {
    return meta.level() + "/" + name();
  }

  private void writeObject(ObjectOutputStream out) throws IOException {
    out.defaultWriteObject();
    out.writeObject(new DataFileMetaSerializer().serializeToBytes(meta));
  }

  private void readObject(ObjectInputStream in) throws IOException, ClassNotFoundException {
    in.defaultReadObject();
    meta = new DataFileMetaSerializer().deserializeFromBytes((byte[]) in.readObject());
  }
}
