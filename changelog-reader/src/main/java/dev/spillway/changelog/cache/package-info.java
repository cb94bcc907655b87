/**
 * A task's reads of data files: an executor's cache of indexed copies, and the choice between a
 * scan and a copy.
 */
package dev.spillway.changelog.cache;
