package dev.spillway.tests.sink;

import dev.spillway.tests.probes.FaultyFileSystem;
import dev.spillway.tests.probes.FaultyFileSystem.Operation;
import java.io.IOException;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;

/** As the storage sees a killed job: from some point on, it can open or write no file. */
final class Kill implements AutoCloseable {
  static final String SNAPSHOT = "/snapshot/snapshot-";

  /** An operation on a path that holds some text. */
  record Point(Operation operation, String pathPart) {
    boolean is(Operation actual, String path) {
      return actual == operation && path.contains(pathPart);
    }
  }

  private final AtomicInteger passed = new AtomicInteger();
  private final int points;

  private Kill(List<Point> route) {
    points = route.size();
    FaultyFileSystem.install(
        (operation, path) -> {
          int next = passed.get();
          if (next < points && route.get(next).is(operation, path)) {
            passed.compareAndSet(next, next + 1);
          }
          if (happened()) {
            throw new IOException("killed before " + operation + " of " + path);
          }
        });
  }

  /** Kills at the last of these points, once all have come in this order. */
  static Kill at(Point... route) {
    return new Kill(List.of(route));
  }

  /** Lets another job run to its end when this one first reaches the point. */
  static void overtake(Point point, Runnable otherJob) {
    var waiting = new AtomicBoolean(true);
    FaultyFileSystem.install(
        (operation, path) -> {
          if (point.is(operation, path) && waiting.getAndSet(false)) {
            CompletableFuture.runAsync(otherJob).join();
          }
        });
  }

  boolean happened() {
    return passed.get() == points;
  }

  @Override
  public void close() {
    FaultyFileSystem.heal();
  }
}
