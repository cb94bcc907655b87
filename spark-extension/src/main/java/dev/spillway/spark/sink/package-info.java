/** The exactly-once streaming sink, and its journal. */
package dev.spillway.spark.sink;
