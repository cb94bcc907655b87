package dev.spillway.spark.changes;

import dev.spillway.changelog.SourceTable;
import java.io.Serializable;
import java.time.ZoneId;

/** All that the driver and the tasks need to know about one change read. */
public record ChangeSource(
    SourceTable table, ChangeLayout layout, ZoneId zone, SparkInternals spark)
    implements Serializable {}
