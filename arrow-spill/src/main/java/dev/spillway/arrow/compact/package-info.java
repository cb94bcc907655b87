/** Hands new files to Paimon, which chooses what to compact. */
package dev.spillway.arrow.compact;
