package dev.spillway.arrow.file;

import java.io.IOException;
import java.util.ArrayList;
import org.apache.paimon.io.DataIncrement;
import org.jspecify.annotations.Nullable;

/**
 * Where one slot's new rows go.
 *
 * @param firstSequence the sequence number of the slot's first row
 * @param changelog present under the {@code input} changelog producer
 */
public record SlotFiles(long firstSequence, RollingWriter data, @Nullable RollingWriter changelog) {
  /** Ends the open files. Later rows go to new ones. */
  public void finishFiles() throws IOException {
    data.finishFile();
    if (changelog != null) {
      changelog.finishFile();
    }
  }

  public DataIncrement finish() throws IOException {
    return new DataIncrement(
        data.finish(),
        new ArrayList<>(),
        changelog == null ? new ArrayList<>() : changelog.finish());
  }
}
