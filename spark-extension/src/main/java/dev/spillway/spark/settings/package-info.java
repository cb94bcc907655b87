/** The {@code spark.spillway.*} settings. */
package dev.spillway.spark.settings;
