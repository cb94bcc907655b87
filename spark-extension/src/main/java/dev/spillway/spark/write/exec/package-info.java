/** The plan nodes of a write, its job and its tasks. */
package dev.spillway.spark.write.exec;
