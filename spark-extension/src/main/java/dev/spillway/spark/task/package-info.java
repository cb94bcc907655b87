/** Spark's memory and local disk, as the engine-free modules ask for them. */
package dev.spillway.spark.task;
