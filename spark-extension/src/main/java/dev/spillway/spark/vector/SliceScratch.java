package dev.spillway.spark.vector;

/** What the loaders share while they take a slice of rows: its room in bytes, and work arrays. */
final class SliceScratch {
  /** The length of each array. */
  static final int ROWS = 4096;

  final long[] numbers = new long[ROWS];
  final int[] starts = new int[ROWS];
  final int[] lengths = new int[ROWS];
  final boolean[] nulls = new boolean[ROWS];
  private long batch;
  private long room;
  private long bytes;

  /** The slices from here on are of another batch, whose vectors may have other dictionaries. */
  void nextBatch() {
    batch++;
  }

  long batch() {
    return batch;
  }

  void start(long roomBytes) {
    room = roomBytes;
    bytes = 0;
  }

  /** Counts bytes toward the slice, and tells whether it still fits. If not, loading stops. */
  boolean take(long more) {
    bytes += more;
    return fits();
  }

  boolean fits() {
    return bytes <= room;
  }

  long bytes() {
    return bytes;
  }
}
