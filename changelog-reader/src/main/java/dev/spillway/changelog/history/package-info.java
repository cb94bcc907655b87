/** A table's snapshots, and places among them. */
package dev.spillway.changelog.history;
