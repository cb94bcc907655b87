package dev.spillway.spark.view.plan;

import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import org.antlr.v4.runtime.CharStreams;
import org.antlr.v4.runtime.CodePointCharStream;
import org.antlr.v4.runtime.Token;
import org.antlr.v4.runtime.misc.Interval;
import org.apache.spark.sql.catalyst.parser.SqlBaseLexer;
import org.apache.spark.sql.catalyst.parser.UpperCaseCharStream;

/** A statement's tokens as Spark's lexer gives them, without comments and closing semicolons. */
final class Words {
  private static final Pattern MATERIALIZED =
      Pattern.compile("materialized", Pattern.CASE_INSENSITIVE);

  private final CodePointCharStream text;
  private final List<Token> tokens = new ArrayList<>();
  private int next;

  Words(String statement) {
    this.text = CharStreams.fromString(statement);
    var lexer = new SqlBaseLexer(new UpperCaseCharStream(text));
    lexer.removeErrorListeners();
    lexer.getAllTokens().stream()
        .filter(token -> token.getChannel() == Token.DEFAULT_CHANNEL)
        .forEach(tokens::add);
    while (!tokens.isEmpty() && is(tokens.size() - 1, ";")) {
      tokens.remove(tokens.size() - 1);
    }
  }

  /** Spares other statements a second pass of the lexer. */
  static boolean mayName(String statement) {
    return MATERIALIZED.matcher(statement).find();
  }

  boolean atEnd() {
    return next == tokens.size();
  }

  /** Moves past these keywords if they come next. */
  boolean take(String keywords) {
    String[] words = keywords.split(" ", -1);
    boolean found = IntStream.range(0, words.length).allMatch(i -> is(next + i, words[i]));
    next += found ? words.length : 0;
    return found;
  }

  /** The text of the next token, and of those that dots join to it. */
  String takeName() {
    int first = next++;
    while (is(next, ".") && next + 1 < tokens.size()) {
      next += 2;
    }
    return between(first, next);
  }

  /** Moves past the first use of a keyword outside brackets. */
  boolean skipPast(String keyword) {
    for (int depth = 0; !atEnd(); next++) {
      if (depth == 0 && !is(next - 1, ".") && take(keyword)) {
        return true;
      }
      depth += (is(next, "(") ? 1 : 0) - (is(next, ")") ? 1 : 0);
    }
    return false;
  }

  String rest() {
    return atEnd() ? "" : between(next, tokens.size());
  }

  private String between(int first, int end) {
    return text.getText(
        Interval.of(tokens.get(first).getStartIndex(), tokens.get(end - 1).getStopIndex()));
  }

  private boolean is(int index, String word) {
    return index < tokens.size() && tokens.get(index).getText().equalsIgnoreCase(word);
  }
}
