/** The merge of runs into groups of one key, and their reduction or diff. */
package dev.spillway.arrow.merge;
