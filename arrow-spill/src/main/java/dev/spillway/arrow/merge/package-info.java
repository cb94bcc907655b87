/** Paimon's record order, and the sorts and merges that produce it. */
package dev.spillway.arrow.merge;
