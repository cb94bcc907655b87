package dev.spillway.spark.write;

import java.io.Serializable;
import org.apache.paimon.table.FileStoreTable;

/**
 * What a task needs to write. Its input has exactly the table's columns, in order.
 *
 * @param table with all dynamic options, and the merged schema
 * @param overwrite whether the commit replaces what the buckets hold
 * @param fullCompaction whether each written bucket is compacted in full
 */
public record TaskSpec(
    FileStoreTable table, String commitUser, boolean overwrite, boolean fullCompaction)
    implements Serializable {}
