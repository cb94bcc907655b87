package dev.spillway.spark.changes;

import java.io.Closeable;
import java.io.IOException;
import org.jspecify.annotations.Nullable;

/** A split's changes in one of Spark's two forms: rows or column batches. */
interface ChangeOutput<T> extends Closeable {
  /** The next row or batch, which is valid until the next call, or null at the end. */
  @Nullable T next() throws IOException;

  /** The bytes of the files that this read by itself, which the change reader did not count. */
  default long ownInputBytes() {
    return 0;
  }

  @Override
  default void close() throws IOException {}
}
