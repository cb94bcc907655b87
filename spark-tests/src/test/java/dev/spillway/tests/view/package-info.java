/** Materialized views, against a recomputation by stock Paimon. */
package dev.spillway.tests.view;
