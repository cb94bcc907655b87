/**
 * What the driver sends to a task: the files that each commit touches, and the parts of them that
 * it reads.
 */
package dev.spillway.changelog.split;
