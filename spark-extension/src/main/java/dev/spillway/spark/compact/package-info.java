/** Compacts buckets or files in Spark tasks. */
package dev.spillway.spark.compact;
