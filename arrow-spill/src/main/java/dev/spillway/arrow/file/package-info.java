/** Rolling data files, their manifest entries, and their clean-up. */
package dev.spillway.arrow.file;
