package dev.spillway.arrow.compact;

import dev.spillway.arrow.task.MemoryPool;
import dev.spillway.arrow.task.SpillDisk;
import org.apache.paimon.disk.IOManager;

/**
 * What a compaction needs from the engine.
 *
 * @param columnar whether files may be rewritten in columns, where the table allows it
 * @param paimonDisk local disk for what Paimon's own code compacts
 * @param checkCancelled throws if the task should stop
 */
public record CompactionContext(
    boolean columnar,
    MemoryPool memory,
    SpillDisk spillDisk,
    IOManager paimonDisk,
    Runnable checkCancelled) {}
