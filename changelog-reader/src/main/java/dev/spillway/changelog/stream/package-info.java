/** Where a stream starts, how far each micro-batch goes, and what it keeps from expiry. */
package dev.spillway.changelog.stream;
