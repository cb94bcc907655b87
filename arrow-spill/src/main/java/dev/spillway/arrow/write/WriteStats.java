package dev.spillway.arrow.write;

import java.io.Serializable;

/**
 * What one task wrote. The files and bytes are the new data files', without compaction's output.
 */
public record WriteStats(
    long rows,
    long files,
    long bytes,
    long spillCount,
    long spilledBytes,
    long peakMemory,
    long encodeNanos)
    implements Serializable {}
