/**
 * How a query's rows go into a table: their columns, each change's kind and order, and whether a
 * query over changes keeps its target right.
 */
package dev.spillway.spark.input;
