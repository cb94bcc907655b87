package dev.spillway.tests.neighbours;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import java.io.IOException;
import java.net.ConnectException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.assertj.core.api.Assertions;

/** What starting a server on the loopback interface needs. */
final class Servers {
  static final String HOST = "127.0.0.1";

  private Servers() {}

  static int freePort() throws IOException {
    try (var socket = new ServerSocket(0, 1, InetAddress.getByName(HOST))) {
      return socket.getLocalPort();
    }
  }

  /** A JVM that starts quickly and stays small. */
  static ProcessBuilder java(String classPath, String... mainAndArguments) {
    List<String> command = new ArrayList<>();
    command.add(Path.of(System.getProperty("java.home"), "bin", "java").toString());
    command.addAll(
        List.of("-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-Xmx1g", "-cp", classPath));
    command.addAll(List.of(mainAndArguments));
    return new ProcessBuilder(command);
  }

  static void awaitPort(Process server, int port, Path log) {
    await()
        .atMost(Duration.ofMinutes(2))
        .ignoreException(ConnectException.class)
        .failFast(
            () ->
                assertThat(server.isAlive()).as(() -> Assertions.contentOf(log.toFile())).isTrue())
        .untilAsserted(() -> new Socket(HOST, port).close());
  }
}
