/** The indexed local copy of a data file. */
package dev.spillway.changelog.index;
