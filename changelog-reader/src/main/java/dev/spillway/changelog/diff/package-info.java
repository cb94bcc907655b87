/** Changes, as the difference between the records before a commit and after it. */
package dev.spillway.changelog.diff;
