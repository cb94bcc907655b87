/** The rules, DDL and functions that lead to a change read. */
package dev.spillway.spark.changes.plan;
