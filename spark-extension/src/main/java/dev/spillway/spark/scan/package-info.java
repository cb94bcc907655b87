/** Batch scans of Paimon tables that give Spark column batches. */
package dev.spillway.spark.scan;
