package dev.spillway.tests.faults;

import static org.assertj.core.api.Assertions.assertThat;

import dev.spillway.tests.probes.FaultyFileSystem;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;

/** Holds a job just before the atomic step of a commit, while another job runs whole. */
final class Race {
  private Race() {}

  /** At the slow job's first commit. */
  static void overtake(Runnable slow, Runnable fast) {
    overtake(1, slow, fast);
  }

  /** Each of the two runs on a thread of its own, so each must make its session active. */
  static void overtake(int commit, Runnable slow, Runnable fast) {
    var commits = new AtomicInteger();
    var rival = new CompletableFuture<Void>();
    FaultyFileSystem.install(
        (operation, path) -> {
          if (operation == FaultyFileSystem.Operation.RENAME
              && path.contains("/snapshot/snapshot-")
              && commits.incrementAndGet() == commit) {
            rival.completeAsync(
                () -> {
                  fast.run();
                  return null;
                });
            rival.exceptionally(failure -> null).join();
          }
        });
    try {
      slow.run();
    } finally {
      FaultyFileSystem.heal();
      assertThat(rival).as("the job that overtakes").isDone();
      rival.join();
    }
  }
}
