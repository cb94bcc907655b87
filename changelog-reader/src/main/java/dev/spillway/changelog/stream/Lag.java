package dev.spillway.changelog.stream;

/**
 * What a stream has yet to read.
 *
 * @param seconds the age of the oldest unread snapshot
 * @param rows the stored rows of the files that the unread commits add or remove
 * @param bytes the size of those files
 */
public record Lag(long snapshots, long seconds, long rows, long bytes) {}
