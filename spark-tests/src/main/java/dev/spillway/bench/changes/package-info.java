/** Workloads on tables that already have rows: upserts, compaction, scans and change reads. */
package dev.spillway.bench.changes;
