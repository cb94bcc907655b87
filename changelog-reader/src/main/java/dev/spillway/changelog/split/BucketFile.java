package dev.spillway.changelog.split;

import java.io.IOException;
import java.io.ObjectInputStream;
import java.io.ObjectOutputStream;
import java.io.Serializable;
import org.apache.paimon.io.DataFileMeta;
import org.apache.paimon.io.DataFileMetaSerializer;
import org.apache.paimon.manifest.ManifestEntry;

/** An immutable data file, and its place in the table at one time. */
public final class BucketFile implements Serializable {
  private static final long serialVersionUID = 1L;

  private final BucketId bucket;
  private final int totalBuckets;
  private transient DataFileMeta meta;

  public BucketFile(ManifestEntry entry) {
    this.bucket = new BucketId(entry.partition(), entry.bucket());
    this.totalBuckets = entry.totalBuckets();
    this.meta = entry.file().copyWithoutStats();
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

  private void writeObject(ObjectOutputStream out) throws IOException {
    out.defaultWriteObject();
    out.writeObject(new DataFileMetaSerializer().serializeToBytes(meta));
  }

  private void readObject(ObjectInputStream in) throws IOException, ClassNotFoundException {
    in.defaultReadObject();
    meta = new DataFileMetaSerializer().deserializeFromBytes((byte[]) in.readObject());
  }
}
