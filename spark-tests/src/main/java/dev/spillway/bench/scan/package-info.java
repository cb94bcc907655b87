/** Queries of append tables, beside stock Paimon and other readers of the same files. */
package dev.spillway.bench.scan;
