/** What the driver sends to a task: the files that each commit touches. */
package dev.spillway.changelog.split;
