/** A table's changes as a Spark table, scan and stream. */
package dev.spillway.spark.changes;
