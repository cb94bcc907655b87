/**
 * From the changes of a view's sources to those of its table, with one rule for each operator. A
 * <em>delta</em> has a node's columns and then a sign: 1 for a row that comes, -1 for one that
 * goes.
 */
package dev.spillway.spark.view.delta;
