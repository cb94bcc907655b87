/** Compaction: Paimon chooses the files, and they are read, merged and written in columns. */
package dev.spillway.arrow.compact;
