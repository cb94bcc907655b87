/** Paimon's record order, the sorts and merges that produce it, and the diff of two merges. */
package dev.spillway.arrow.merge;
