/** Compaction through Spark, beside Paimon's own. */
package dev.spillway.tests.compaction;
