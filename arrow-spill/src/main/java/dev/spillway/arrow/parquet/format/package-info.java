/**
 * Parquet's encodings and codecs, between arrays. Every length and count in a file is input, and is
 * checked here before anything is allocated by it.
 */
package dev.spillway.arrow.parquet.format;
