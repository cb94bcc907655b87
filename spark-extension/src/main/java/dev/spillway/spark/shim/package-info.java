/** All that differs between Spark versions. */
package dev.spillway.spark.shim;
