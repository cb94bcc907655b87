/** Spark's rows and vectors to columns, and back. */
package dev.spillway.spark.vector;
