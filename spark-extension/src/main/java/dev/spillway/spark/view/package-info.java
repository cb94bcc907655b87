/** A materialized view's definition, its table, its sources and the pins on them. */
package dev.spillway.spark.view;
