/** The statements of materialized views, the refresh, and the rules for reads and other writes. */
package dev.spillway.spark.view.plan;
