/** Checks that old files still mean the same under the schema of the read. */
package dev.spillway.changelog.schema;
