/** Tells a user what Spillway does for a table, by asking each part's own check. */
package dev.spillway.spark.support;
