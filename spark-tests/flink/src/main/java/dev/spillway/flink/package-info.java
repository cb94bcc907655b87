/** The Flink side of the tests in which Flink and Spillway share tables. */
package dev.spillway.flink;
