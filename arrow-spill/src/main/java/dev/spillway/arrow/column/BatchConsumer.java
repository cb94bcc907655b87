package dev.spillway.arrow.column;

import java.io.IOException;

/** Takes ranges of routed rows, which stay valid only during the call. */
public interface BatchConsumer {
  void accept(Batch batch, int from, int to) throws IOException;
}
