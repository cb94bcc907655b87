/** The sink and idempotent writes under crashes, races and DDL, and pipelines of changes. */
package dev.spillway.tests.sink;
