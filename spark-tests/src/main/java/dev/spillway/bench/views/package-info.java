/** Refreshes of materialized views, beside full ones. */
package dev.spillway.bench.views;
