package dev.spillway.spark.changes;

import java.io.IOException;
import org.jspecify.annotations.Nullable;

/** A split's changes in one of Spark's two forms: rows or column batches. */
interface ChangeOutput<T> {
  /** The next row or batch, which is valid until the next call, or null at the end. */
  @Nullable T next() throws IOException;
}
