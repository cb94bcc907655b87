package dev.spillway.spark.changes;

import dev.spillway.changelog.SourceTable;
import java.io.Serializable;

/** All that a task needs to know about one change read. */
record ChangeSource(SourceTable table, ChangeLayout layout) implements Serializable {}
