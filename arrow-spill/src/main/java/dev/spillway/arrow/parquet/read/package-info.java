/**
 * The Parquet decoder: a file's pages straight into columns, for only the rows that are wanted.
 * Footers and Thrift are parquet-java's, as Paimon ships it.
 */
package dev.spillway.arrow.parquet.read;
