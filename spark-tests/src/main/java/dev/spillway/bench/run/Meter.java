package dev.spillway.bench.run;

import com.codahale.metrics.MetricFilter;
import com.sun.management.GarbageCollectionNotificationInfo;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.lang.management.ManagementFactory;
import java.lang.management.MemoryPoolMXBean;
import java.lang.management.MemoryType;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Timer;
import java.util.TimerTask;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;
import javax.management.Notification;
import javax.management.NotificationEmitter;
import javax.management.openmbean.CompositeData;
import org.apache.spark.SparkContext;
import org.apache.spark.metrics.source.PaimonMetricsSource$;
import org.apache.spark.scheduler.SparkListener;
import org.apache.spark.scheduler.SparkListenerTaskEnd;

/**
 * Measures one action at a time. Its peak memory is the most heap that survived a collection, plus
 * the growth of the process outside the heap, both above their level at the start. A run that
 * allocates little may see no collection, so the figure is at least what the tasks of one stage
 * took from Spark's memory manager. It is an estimate, since engines share the JVM: the {@code
 * memory-*} workloads measure a whole process.
 */
public final class Meter {
  private static final long SAMPLE_MILLIS = 50;
  private static final List<String> HEAP_POOLS =
      ManagementFactory.getMemoryPoolMXBeans().stream()
          .filter(pool -> pool.getType() == MemoryType.HEAP)
          .map(MemoryPoolMXBean::getName)
          .toList();

  private final SparkContext context;
  private final Timer sampler = new Timer("benchmark-meter", true);
  private final AtomicLong peakHeap = new AtomicLong();
  private final AtomicLong taskCpuNanos = new AtomicLong();
  private final AtomicLong spilled = new AtomicLong();
  private final Map<Integer, Long> grantedByStage = new ConcurrentHashMap<>();

  /** The work to measure. */
  public interface Action {
    void run() throws Exception;
  }

  Meter(SparkContext context) {
    this.context = context;
    for (var collector : ManagementFactory.getGarbageCollectorMXBeans()) {
      ((NotificationEmitter) collector)
          .addNotificationListener((event, unused) -> onCollection(event), null, null);
    }
    context.addSparkListener(
        new SparkListener() {
          @Override
          public void onTaskEnd(SparkListenerTaskEnd task) {
            if (task.taskMetrics() != null) {
              taskCpuNanos.addAndGet(task.taskMetrics().executorCpuTime());
              spilled.addAndGet(task.taskMetrics().diskBytesSpilled());
              grantedByStage.merge(
                  task.stageId(), task.taskMetrics().peakExecutionMemory(), Long::sum);
            }
          }
        });
  }

  /** Measures the action after a full collection, so that it inherits no garbage. */
  public Sample measure(Action action) throws Exception {
    // These gauges would keep the last write buffers of every table that stock has written.
    PaimonMetricsSource$.MODULE$.metricRegistry().removeMatching(MetricFilter.ALL);
    System.gc();
    context.listenerBus().waitUntilEmpty();
    long heapBefore = ManagementFactory.getMemoryMXBean().getHeapMemoryUsage().getUsed();
    long residentBefore = processBytes("self", "VmRSS");
    var peakResident = new AtomicLong(residentBefore);
    peakHeap.set(heapBefore);
    spilled.set(0);
    grantedByStage.clear();
    var sampling =
        new TimerTask() {
          @Override
          public void run() {
            peakResident.accumulateAndGet(processBytes("self", "VmRSS"), Math::max);
          }
        };
    sampler.schedule(sampling, SAMPLE_MILLIS, SAMPLE_MILLIS);
    double seconds;
    try {
      seconds = time(action).seconds();
    } finally {
      sampling.cancel();
    }
    context.listenerBus().waitUntilEmpty();
    long peak = peakHeap.get() - heapBefore + peakResident.get() - residentBefore;
    return new Sample(
        seconds, grantedByStage.values().stream().reduce(peak, Math::max), spilled.get());
  }

  /** Only the time, for actions that are shorter than a full collection. */
  public Sample time(Action action) throws Exception {
    long start = System.nanoTime();
    action.run();
    return new Sample((System.nanoTime() - start) / 1e9, 0, 0);
  }

  /** The CPU time of the action's tasks, which other work on the machine hardly changes. */
  public Sample taskCpu(Action action) throws Exception {
    context.listenerBus().waitUntilEmpty();
    taskCpuNanos.set(0);
    action.run();
    context.listenerBus().waitUntilEmpty();
    return new Sample(taskCpuNanos.get() / 1e9, 0, 0);
  }

  /** A size from Linux's status file of a process, or 0 where there is none. */
  public static long processBytes(String process, String field) {
    Path status = Path.of("/proc", process, "status");
    if (!Files.exists(status)) {
      return 0;
    }
    try {
      return Files.readAllLines(status).stream()
          .filter(line -> line.startsWith(field + ":"))
          .mapToLong(line -> Long.parseLong(line.replaceAll("\\D", "")) * 1024)
          .sum();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private void onCollection(Notification event) {
    var collection = GarbageCollectionNotificationInfo.from((CompositeData) event.getUserData());
    long used =
        collection.getGcInfo().getMemoryUsageAfterGc().entrySet().stream()
            .filter(pool -> HEAP_POOLS.contains(pool.getKey()))
            .mapToLong(pool -> pool.getValue().getUsed())
            .sum();
    peakHeap.accumulateAndGet(used, Math::max);
  }
}
