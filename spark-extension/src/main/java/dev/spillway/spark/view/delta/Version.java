package dev.spillway.spark.view.delta;

/** A state of the sources: the one that the view holds, or the one that it is brought to. */
enum Version {
  OLD,
  NEW
}
