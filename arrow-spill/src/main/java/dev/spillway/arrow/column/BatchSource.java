package dev.spillway.arrow.column;

import java.io.Closeable;
import java.io.IOException;
import org.jspecify.annotations.Nullable;

/** Batches that the caller pulls. The source owns them, and closing it frees their memory. */
public interface BatchSource extends Closeable {
  /** The next batch, which is never empty and is valid until the next call, or null at the end. */
  @Nullable Batch next() throws IOException;
}
