/** One task's writer: batches in, commit messages out. */
package dev.spillway.arrow.write;
