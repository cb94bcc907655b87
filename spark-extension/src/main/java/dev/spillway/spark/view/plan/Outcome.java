package dev.spillway.spark.view.plan;

/**
 * What a refresh did.
 *
 * @param rows those that it inserted, updated or deleted. A full refresh counts all that it wrote.
 */
record Outcome(Method method, String reason, long rows) {}
