/** What surrounds Paimon's commit: the work owed after a snapshot, and idempotent writes. */
package dev.spillway.spark.commit;
