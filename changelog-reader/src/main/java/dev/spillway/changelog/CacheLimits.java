package dev.spillway.changelog;

import java.time.Duration;

/**
 * The bounds on one JVM's lookup state.
 *
 * @param states how many partition-bucket states are kept
 * @param idle how long an unused state is kept
 */
public record CacheLimits(long states, long memoryBytes, long diskBytes, Duration idle) {}
