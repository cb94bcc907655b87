/** Spillway beside Flink, an S3 server, Kafka and Spark Connect, all on the loopback interface. */
package dev.spillway.tests.neighbours;
