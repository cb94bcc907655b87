/**
 * Buckets for keys that can move between partitions. No index file says where such a key is, so the
 * table's keys and the new rows meet in tasks, which sort both and join them.
 */
package dev.spillway.arrow.assign;
