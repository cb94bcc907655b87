package dev.spillway.spark.shim;

import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import scala.Option;
import scala.collection.immutable.Seq;
import scala.jdk.javaapi.CollectionConverters;
import scala.jdk.javaapi.OptionConverters;

/** Conversions between Java's collections and those of Spark's plans. */
public final class Scala {
  private Scala() {}

  public static <T> Seq<T> seq(List<T> items) {
    return CollectionConverters.asScala(items).toList();
  }

  public static <T> Seq<T> seqOf(T item) {
    return seq(List.of(item));
  }

  public static <T> List<T> list(scala.collection.Seq<T> items) {
    return CollectionConverters.asJava(items);
  }

  public static <K, V> Map<K, V> map(scala.collection.Map<K, V> entries) {
    return CollectionConverters.asJava(entries);
  }

  public static <K, V> scala.collection.immutable.Map<K, V> immutable(Map<K, V> entries) {
    return scala.collection.immutable.Map.from(CollectionConverters.asScala(entries));
  }

  /** A copy that may be changed. */
  public static <K, V> Map<K, V> mutable(scala.collection.Map<K, V> entries) {
    return new LinkedHashMap<>(map(entries));
  }

  public static <T> Optional<T> optional(Option<T> value) {
    return OptionConverters.toJava(value);
  }
}
