package dev.spillway.changelog.cache;

import dev.spillway.arrow.task.MemoryPool;
import dev.spillway.arrow.task.SpillDisk;
import dev.spillway.changelog.index.BlockStore;
import java.io.IOException;
import org.jspecify.annotations.Nullable;

/**
 * Where a task keeps its lookup state and its spills, and for whom.
 *
 * @param encrypted whether {@code disk} encrypts its streams. Cached copies are read at random
 *     rather than through those, and so must encrypt themselves.
 * @param memory pays for open files and for rows that wait to be matched
 * @param stream names the stream that will use the state again, or null to free it with the task
 */
public record TaskScope(
    LookupCache cache,
    SpillDisk disk,
    boolean encrypted,
    MemoryPool memory,
    @Nullable String stream) {

  BlockStore newFile() throws IOException {
    return new BlockStore.OnDisk(disk.newFile().toPath(), encrypted);
  }
}
