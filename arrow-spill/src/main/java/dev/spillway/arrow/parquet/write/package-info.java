/**
 * The column-at-a-time Parquet encoder: levels, values, dictionaries, pages and statistics.
 * Footers, indexes and Thrift are parquet-java's, as Paimon ships it.
 */
package dev.spillway.arrow.parquet.write;
