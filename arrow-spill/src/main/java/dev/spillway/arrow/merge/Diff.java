package dev.spillway.arrow.merge;

import java.io.Closeable;
import java.io.IOException;

/** The rows that differ between two states of a table. */
public interface Diff extends Closeable {
  /** Puts some more changes, which may be none, into an empty batch. Returns false at the end. */
  boolean next(ChangeBatch changes) throws IOException;
}
