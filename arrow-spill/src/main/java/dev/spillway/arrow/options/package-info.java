/** Typed options, and the one parser of their text. */
package dev.spillway.arrow.options;
