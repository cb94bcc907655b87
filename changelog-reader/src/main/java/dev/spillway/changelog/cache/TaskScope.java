package dev.spillway.changelog.cache;

import java.nio.file.Path;
import org.jspecify.annotations.Nullable;

/**
 * Where a task keeps its lookup state, and for whom.
 *
 * @param directory a local directory for state that does not go into memory
 * @param stream names the stream that will use the state again, or null to free it with the task
 */
public record TaskScope(LookupCache cache, Path directory, @Nullable String stream) {}
