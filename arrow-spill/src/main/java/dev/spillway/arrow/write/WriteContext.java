package dev.spillway.arrow.write;

import dev.spillway.arrow.task.MemoryPool;
import dev.spillway.arrow.task.SpillDisk;
import org.apache.paimon.disk.IOManager;

/**
 * What a writer needs from the engine.
 *
 * @param overwrite whether the commit replaces the buckets' files, so that they are not restored
 * @param fullCompaction whether each written bucket is compacted in full
 * @param columnarCompaction whether Spillway rewrites what Paimon chooses to compact
 * @param compactionDisk local disk for Paimon's compaction
 * @param checkCancelled throws if the task should stop
 */
public record WriteContext(
    String commitUser,
    boolean overwrite,
    boolean fullCompaction,
    boolean columnarCompaction,
    MemoryPool memory,
    SpillDisk spillDisk,
    IOManager compactionDisk,
    Runnable checkCancelled) {}
