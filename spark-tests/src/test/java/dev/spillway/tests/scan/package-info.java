/** Columnar scans beside stock Paimon's. */
package dev.spillway.tests.scan;
