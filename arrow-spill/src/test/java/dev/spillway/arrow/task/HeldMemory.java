package dev.spillway.arrow.task;

import java.lang.reflect.Array;
import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.Arrays;
import java.util.Collection;
import java.util.Collections;
import java.util.Deque;
import java.util.IdentityHashMap;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Stream;
import org.apache.arrow.memory.BufferAllocator;

/**
 * Measures an object without asking it: the primitive arrays and Arrow allocators that can be
 * reached through Spillway's and parquet-java's objects.
 */
final class HeldMemory {
  private static final Map<Class<?>, Integer> WIDTHS =
      Map.of(
          long.class,
          8,
          double.class,
          8,
          int.class,
          4,
          float.class,
          4,
          char.class,
          2,
          short.class,
          2);

  private HeldMemory() {}

  static long of(Object root) {
    Set<Object> seen = Collections.newSetFromMap(new IdentityHashMap<>());
    Deque<Object> waiting = new ArrayDeque<>();
    waiting.add(root);
    long bytes = 0;
    while (!waiting.isEmpty()) {
      Object next = waiting.remove();
      if (!seen.add(next)) {
        continue;
      }
      Class<?> element = next.getClass().getComponentType();
      if (next instanceof BufferAllocator allocator) {
        bytes += allocator.getAllocatedMemory();
      } else if (element != null && element.isPrimitive()) {
        bytes += (long) Array.getLength(next) * WIDTHS.getOrDefault(element, 1);
      } else {
        parts(next).filter(Objects::nonNull).forEach(waiting::add);
      }
    }
    return bytes;
  }

  private static Stream<?> parts(Object object) {
    if (object instanceof Object[] array) {
      return Arrays.stream(array);
    } else if (object instanceof Collection<?> items) {
      return items.stream();
    } else if (object instanceof Map<?, ?> map) {
      return map.values().stream();
    } else if (object instanceof ByteBuffer buffer) {
      return buffer.hasArray() ? Stream.of((Object) buffer.array()) : Stream.empty();
    }
    return Stream.<Class<?>>iterate(object.getClass(), HeldMemory::isOpened, Class::getSuperclass)
        .flatMap(type -> Arrays.stream(type.getDeclaredFields()))
        .filter(field -> !field.getType().isPrimitive() && !Modifier.isStatic(field.getModifiers()))
        .map(field -> valueOf(field, object));
  }

  private static boolean isOpened(Class<?> type) {
    return type.getName().startsWith("dev.spillway.")
        || type.getName().startsWith("org.apache.paimon.shade.org.apache.parquet.");
  }

  private static Object valueOf(Field field, Object object) {
    try {
      field.setAccessible(true);
      return field.get(object);
    } catch (IllegalAccessException e) {
      throw new LinkageError(field.toString(), e);
    }
  }
}
