/** What a task is given: its share of the engine's memory, and its local disk. */
package dev.spillway.arrow.task;
