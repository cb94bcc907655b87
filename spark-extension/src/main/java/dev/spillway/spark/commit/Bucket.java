package dev.spillway.spark.commit;

import java.io.Serializable;
import org.apache.paimon.data.BinaryRow;
import org.apache.paimon.manifest.IndexManifestEntry;
import org.apache.paimon.manifest.ManifestEntry;
import org.apache.paimon.table.sink.CommitMessage;

/** One bucket of one partition. */
record Bucket(BinaryRow partition, int number) implements Serializable {
  static Bucket of(ManifestEntry file) {
    return new Bucket(file.partition(), file.bucket());
  }

  static Bucket of(IndexManifestEntry index) {
    return new Bucket(index.partition(), index.bucket());
  }

  static Bucket of(CommitMessage message) {
    return new Bucket(message.partition(), message.bucket());
  }
}
