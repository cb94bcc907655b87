package dev.spillway.arrow.shuffle;

import static org.assertj.core.api.Assertions.assertThat;

import dev.spillway.arrow.TestTable;
import dev.spillway.arrow.column.PaimonValues;
import dev.spillway.arrow.route.BucketSource;
import dev.spillway.arrow.route.InputLayout;
import dev.spillway.arrow.route.Routing;
import dev.spillway.arrow.route.Slot;
import dev.spillway.arrow.shuffle.ParcelPacker.Leg;
import dev.spillway.arrow.write.ColumnarWriter;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import org.apache.paimon.data.GenericRow;
import org.apache.paimon.table.sink.CommitMessage;

/** The tasks of a write and its shuffles, run one after another with no engine. */
final class ShuffledWrite {
  final Routing routing;
  private final TestTable target;
  private final int tasks;
  private final int shares;

  ShuffledWrite(TestTable target, InputLayout layout, int tasks, int shares) {
    this.target = target;
    this.tasks = tasks;
    this.shares = shares;
    this.routing = new Routing(layout, BucketSource.of(target.table, false, tasks, shares), null);
  }

  ShuffledWrite(TestTable target, int tasks) {
    this(target, InputLayout.of(target.table.rowType()), tasks, 1);
  }

  /** Each list is the input of one map task. */
  void commit(List<List<GenericRow>> inputs) throws Exception {
    target.commit(write(inputs));
  }

  List<CommitMessage> write(List<List<GenericRow>> inputs) throws IOException {
    List<CommitMessage> messages = new ArrayList<>();
    Set<Slot> taken = new HashSet<>();
    for (List<Parcel> parcels : shuffle(inputs).values()) {
      try (ColumnarWriter writer = target.newWriter(routing);
          ParcelUnpacker unpacker = new ParcelUnpacker(writer)) {
        for (Parcel parcel : parcels) {
          unpacker.unpack(parcel);
        }
        List<CommitMessage> own = writer.finish();
        List<Slot> slots =
            own.stream().map(it -> new Slot(it.partition(), it.bucket(), 0)).toList();
        assertThat(slots).as("buckets of two tasks").noneMatch(taken::contains);
        taken.addAll(slots);
        messages.addAll(own);
      }
    }
    assertThat(target.memory.used).isZero();
    return messages;
  }

  /** The parcels of each writing task. */
  Map<Integer, List<Parcel>> shuffle(List<List<GenericRow>> inputs) throws IOException {
    Map<Integer, List<Parcel>> first = new TreeMap<>();
    for (List<GenericRow> rows : inputs) {
      try (ParcelPacker packer = newPacker(shares == 1 ? Leg.TO_WRITERS : Leg.TO_INDEX)) {
        for (int row = 0; row < rows.size(); row++) {
          PaimonValues.appendRow(packer.input().columns(), routing.input().type(), rows.get(row));
          if (row % 500 == 499) {
            packer.flush();
          }
        }
        deliver(packer, first);
      }
    }
    if (shares == 1) {
      return first;
    }
    Map<Integer, List<Parcel>> second = new TreeMap<>();
    for (List<Parcel> parcels : first.values()) {
      try (ParcelPacker packer = newPacker(Leg.TO_WRITERS);
          ParcelUnpacker unpacker = new ParcelUnpacker(packer)) {
        for (Parcel parcel : parcels) {
          packer.flush();
          unpacker.unpack(parcel);
        }
        deliver(packer, second);
      }
    }
    return second;
  }

  ParcelPacker newPacker(Leg leg) {
    return new ParcelPacker(
        target.table, routing, leg, leg == Leg.TO_INDEX ? shares : tasks, target.memory);
  }

  private static void deliver(ParcelPacker packer, Map<Integer, List<Parcel>> byTask)
      throws IOException {
    packer.finish();
    while (packer.hasParcel()) {
      ParcelPacker.Addressed next = packer.takeParcel();
      byTask.computeIfAbsent(next.task(), task -> new ArrayList<>()).add(next.parcel());
    }
  }
}
