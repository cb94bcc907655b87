/** The change feed and its streams, against time travel and a {@code lookup} twin. */
package dev.spillway.tests.read;
