/**
 * The exactly-once streaming sink, inputs that are changes, and the rules for idempotent writes.
 */
package dev.spillway.spark.sink;
