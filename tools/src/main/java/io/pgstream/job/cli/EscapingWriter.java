package io.pgstream.job.cli;

import io.pgstream.job.ControlCharacters;
import java.io.PrintWriter;

/**
 * What every command prints through, since keys, names and reasons are anyone's text. It escapes
 * control characters, so only {@code println} ends a line: {@code %n} does not.
 */
final class EscapingWriter extends PrintWriter {
  private final PrintWriter terminal;

  EscapingWriter(PrintWriter terminal) {
    super(terminal, true);
    this.terminal = terminal;
  }

  @Override
  public void write(String text, int offset, int length) {
    terminal.write(ControlCharacters.escape(text.substring(offset, offset + length)));
  }

  @Override
  public void write(char[] text, int offset, int length) {
    write(new String(text, offset, length));
  }

  @Override
  public void write(int character) {
    write(String.valueOf((char) character));
  }

  /** What is printed next overwrites the line. */
  void carriageReturn() {
    terminal.write('\r');
  }
}
