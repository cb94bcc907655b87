/** What Spillway assumes about the classes of Paimon's Spark connector. */
package dev.spillway.spark.paimon;
