/** The exactly-once streaming sink, {@code save(path)}, and the rules for idempotent writes. */
package dev.spillway.spark.sink;
