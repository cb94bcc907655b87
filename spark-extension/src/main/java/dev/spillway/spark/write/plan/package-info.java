/** The rules that find writes and plan them. */
package dev.spillway.spark.write.plan;
