package dev.spillway.changelog.diff;

import dev.spillway.arrow.Closing;
import dev.spillway.arrow.task.SpillDisk;
import dev.spillway.changelog.records.ReadMemory;
import dev.spillway.changelog.records.RowEncoder;
import dev.spillway.changelog.records.RowSource;
import java.io.Closeable;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.function.BiPredicate;
import java.util.function.ToIntFunction;
import org.apache.paimon.data.InternalRow;
import org.jspecify.annotations.Nullable;

/**
 * Pairs the rows that go with the rows that come, and gives each pair that differs and each row
 * that finds no partner. A rewrite mostly keeps the order of its rows, so both sides are read in
 * step, and only a row that is out of step waits in memory. If too many wait, they are spread over
 * spools by their hash, and each spool is matched alone.
 */
final class RowMatcher implements Diff {
  private static final int SPOOLS = 16;

  /** By then a spool holds only rows of the same hash. */
  private static final int MAX_DEPTH = 8;

  /**
   * What makes two rows partners, and what a matcher works with.
   *
   * @param unchanged whether two partners have the same values
   */
  record Rules(
      ToIntFunction<InternalRow> hash,
      BiPredicate<InternalRow, InternalRow> partners,
      BiPredicate<InternalRow, InternalRow> unchanged,
      RowEncoder encoder,
      ReadMemory memory,
      SpillDisk disk) {}

  /** One side's rows. The head is fetched late, since the last one may still be in use. */
  private static final class Side {
    final RowSource rows;
    final boolean comes;
    final List<RowSpool> spools = new ArrayList<>();
    @Nullable InternalRow head;
    boolean finished;

    Side(RowSource rows, boolean comes) {
      this.rows = rows;
      this.comes = comes;
    }

    void fetch() throws IOException {
      if (head == null && !finished) {
        head = rows.next();
        finished = head == null;
      }
    }
  }

  private final Rules rules;
  private final int depth;
  private final Side gone;
  private final Side come;
  private final WaitingRows waiting;
  private Side turn;
  private int nextSpool;
  private @Nullable RowMatcher spooled;
  private @Nullable InternalRow before;
  private @Nullable InternalRow after;

  /** Takes over both sources. */
  RowMatcher(RowSource gone, RowSource come, Rules rules) {
    this(gone, come, rules, 0);
  }

  private RowMatcher(RowSource gone, RowSource come, Rules rules, int depth) {
    this.rules = rules;
    this.depth = depth;
    this.gone = new Side(gone, false);
    this.come = new Side(come, true);
    this.waiting = new WaitingRows(rules);
    this.turn = this.gone;
  }

  @Override
  public boolean next() throws IOException {
    while (true) {
      gone.fetch();
      come.fetch();
      if (gone.finished && come.finished) {
        return hasSpilled() ? nextSpooled() : nextUnmatched();
      }
      if (matchHeads()
          && (before == null || after == null || !rules.unchanged.test(before, after))) {
        return true;
      }
    }
  }

  @Override
  public @Nullable InternalRow before() {
    return before;
  }

  @Override
  public @Nullable InternalRow after() {
    return after;
  }

  @Override
  public void close() throws IOException {
    waiting.clear();
    List<Closeable> all = new ArrayList<>(List.of(gone.rows, come.rows));
    all.addAll(gone.spools);
    all.addAll(come.spools);
    if (spooled != null) {
      all.add(spooled);
    }
    Closing.all(all);
  }

  /** Uses up a head or both, and returns whether that settled a row. */
  private boolean matchHeads() throws IOException {
    if (gone.head != null && come.head != null && rules.partners.test(gone.head, come.head)) {
      before = gone.head;
      after = come.head;
      gone.head = null;
      come.head = null;
      return true;
    }
    Side side = turn.finished ? other(turn) : turn;
    InternalRow row = Objects.requireNonNull(side.head);
    side.head = null;
    boolean mayFindOne = hasSpilled() || !other(side).finished;
    int hash = mayFindOne || !waiting.isEmpty() ? rules.hash.applyAsInt(row) : 0;
    InternalRow partner = waiting.takePartner(row, hash, side.comes);
    if (partner == null && mayFindOne && waiting.add(row, hash, side.comes)) {
      // A side that finds its partners waiting is behind, and so keeps the turn.
      turn = other(side);
      if (!waiting.fits() && depth < MAX_DEPTH) {
        spill();
      }
      return false;
    }
    before = side.comes ? partner : row;
    after = side.comes ? row : partner;
    return true;
  }

  private boolean nextUnmatched() {
    WaitingRows.Entry entry = waiting.takeAny();
    if (entry == null) {
      return false;
    }
    before = entry.comes ? null : entry.row;
    after = entry.comes ? entry.row : null;
    return true;
  }

  private boolean nextSpooled() throws IOException {
    if (nextSpool == 0) {
      spill();
    }
    while (spooled == null || !spooled.next()) {
      if (spooled != null) {
        spooled.close();
        spooled = null;
      }
      if (nextSpool == SPOOLS) {
        return false;
      }
      spooled =
          new RowMatcher(gone.spools.get(nextSpool), come.spools.get(nextSpool), rules, depth + 1);
      nextSpool++;
    }
    before = spooled.before;
    after = spooled.after;
    return true;
  }

  private void spill() throws IOException {
    while (gone.spools.size() < SPOOLS) {
      gone.spools.add(new RowSpool(rules.disk));
      come.spools.add(new RowSpool(rules.disk));
    }
    for (var entry = waiting.takeAny(); entry != null; entry = waiting.takeAny()) {
      int spool = Math.floorMod(RowHash.combine(depth + 1, entry.hash), SPOOLS);
      (entry.comes ? come : gone).spools.get(spool).add(entry.row);
    }
    waiting.clear();
  }

  private boolean hasSpilled() {
    return !gone.spools.isEmpty();
  }

  private Side other(Side side) {
    return side.comes ? gone : come;
  }
}
