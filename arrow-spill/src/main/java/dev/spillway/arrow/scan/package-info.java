/** A table's stored rows as batches, decoded by Paimon's own readers. */
package dev.spillway.arrow.scan;
