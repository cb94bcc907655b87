package dev.spillway.changelog.stream;

import dev.spillway.changelog.split.BucketFile;
import java.util.stream.Stream;

/** An amount of input, as the metadata of its files gives it. */
record Volume(long buckets, long rows, long bytes) {
  static final Volume NONE = new Volume(0, 0, 0);

  static Volume ofBucket(Stream<BucketFile> files) {
    return files
        .map(file -> new Volume(0, file.meta().rowCount(), file.meta().fileSize()))
        .reduce(new Volume(1, 0, 0), Volume::plus);
  }

  Volume plus(Volume other) {
    return new Volume(buckets + other.buckets, rows + other.rows, bytes + other.bytes);
  }
}
