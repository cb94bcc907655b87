package dev.spillway.changelog.diff;

import dev.spillway.changelog.records.ReadMemory;
import java.util.LinkedHashMap;
import java.util.Map;
import org.apache.paimon.data.BinaryRow;
import org.apache.paimon.data.InternalRow;
import org.jspecify.annotations.Nullable;

/** The rows that a {@link RowMatcher} has found no partner for yet. Repeats are only counted. */
final class WaitingRows {
  private static final long ENTRY_BYTES = 256;

  /** Below this, spools would take more memory than they save. */
  private static final long ALWAYS_HELD = 2 << 20;

  private static final long MOST_HELD = 256 << 20;

  /** Some copies of one row, all on one side. */
  static final class Entry {
    final BinaryRow row;
    final int hash;
    final boolean comes;
    private long count = 1;

    private Entry(BinaryRow row, int hash, boolean comes) {
      this.row = row;
      this.hash = hash;
      this.comes = comes;
    }
  }

  private final class Key {
    final InternalRow row;
    final int hash;

    Key(InternalRow row, int hash) {
      this.row = row;
      this.hash = hash;
    }

    @Override
    public boolean equals(@Nullable Object other) {
      return other instanceof Key key && rules.partners().test(row, key.row);
    }

    @Override
    public int hashCode() {
      return hash;
    }
  }

  private final RowMatcher.Rules rules;
  private final ReadMemory.Share memory;
  private Map<Key, Entry> entries = new LinkedHashMap<>();
  private long bytes;

  WaitingRows(RowMatcher.Rules rules) {
    this.rules = rules;
    this.memory = rules.memory().newShare();
  }

  boolean isEmpty() {
    return entries.isEmpty();
  }

  /** Removes a partner of the row from the other side, if one is waiting. */
  @Nullable InternalRow takePartner(InternalRow row, int hash, boolean comes) {
    Entry entry = entries.get(new Key(row, hash));
    return entry == null || entry.comes == comes ? null : takeOne(entry).row;
  }

  /** Lets a row wait that has no partner here, unless a different row waits for the same ones. */
  boolean add(InternalRow row, int hash, boolean comes) {
    Entry twin = entries.get(new Key(row, hash));
    if (twin == null) {
      BinaryRow copy = rules.encoder().encode(row).copy();
      entries.put(new Key(copy, hash), new Entry(copy, hash, comes));
      bytes += ENTRY_BYTES + copy.getSizeInBytes();
      return true;
    }
    boolean repeats = rules.unchanged().test(twin.row, row);
    twin.count += repeats ? 1 : 0;
    return repeats;
  }

  /** Removes one copy of the row that has waited longest. */
  @Nullable Entry takeAny() {
    return entries.isEmpty() ? null : takeOne(entries.values().iterator().next());
  }

  /** Charges what is held, and returns whether it may stay in memory. */
  boolean fits() {
    if (bytes <= ALWAYS_HELD) {
      memory.resize(bytes);
      return true;
    }
    return bytes <= MOST_HELD && memory.tryResize(bytes);
  }

  void clear() {
    entries = new LinkedHashMap<>();
    bytes = 0;
    memory.close();
  }

  private Entry takeOne(Entry entry) {
    if (--entry.count == 0) {
      entries.remove(new Key(entry.row, entry.hash));
      bytes -= ENTRY_BYTES + entry.row.getSizeInBytes();
    }
    return entry;
  }
}
