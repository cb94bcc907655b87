/** Runs the Spark tasks that write a commit's files, and cleans up after those that fail. */
package dev.spillway.spark.job;
