package dev.spillway.tests.neighbours;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;

/** Kafka's own broker, in a JVM of its own. New topics have two partitions. */
final class KafkaBroker implements AutoCloseable {
  private final int port = Servers.freePort();
  private final Process process;

  KafkaBroker(Path directory) throws IOException, InterruptedException {
    String controller = Servers.HOST + ":" + Servers.freePort();
    Path settings =
        Files.write(
            directory.resolve("kafka.properties"),
            List.of(
                "process.roles=broker,controller",
                "node.id=1",
                "controller.quorum.voters=1@" + controller,
                "controller.listener.names=CONTROLLER",
                "listeners=PLAINTEXT://" + address() + ",CONTROLLER://" + controller,
                "log.dirs=" + directory.resolve("topics"),
                "num.partitions=2",
                "offsets.topic.replication.factor=1"));
    Path log = directory.resolve("kafka.log");
    Process format =
        start(
            log,
            "kafka.tools.StorageTool",
            "format",
            "--cluster-id",
            "c3BpbGx3YXktdGVzdHMtMQ",
            "--config",
            settings.toString());
    assertThat(format.waitFor()).as(Files.readString(log)).isZero();
    this.process = start(log, "kafka.Kafka", settings.toString());
    try {
      Servers.awaitPort(process, port, log);
    } catch (Throwable e) {
      close();
      throw e;
    }
  }

  String address() {
    return Servers.HOST + ":" + port;
  }

  @Override
  public void close() {
    process.destroyForcibly().onExit().join();
  }

  private static Process start(Path log, String... mainAndArguments) throws IOException {
    return Servers.java(System.getProperty("java.class.path"), mainAndArguments)
        .redirectErrorStream(true)
        .redirectOutput(log.toFile())
        .start();
  }
}
