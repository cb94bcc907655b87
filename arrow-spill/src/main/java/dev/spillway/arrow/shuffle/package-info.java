/** Parcels: routed batches on their way to the task that writes them. */
package dev.spillway.arrow.shuffle;
