package dev.heddle.coroutine;

/**
 * How deep the tasks of one route, listener or spawn site have been seen to go. Its text is the
 * advice: {@code GET /plaintext peaked at 6 KiB of 128, IO would do}. Only Heddle implements this.
 */
public interface StackUse {
  /** Returns the name of the route, listener or spawn site. */
  String name();

  /** Returns the class that it runs on. */
  StackClass stackClass();

  /** Returns the deepest use among the samples, which can miss a rare call. */
  long peakBytes();

  /**
   * Returns a smaller class if one holds twice the peak, a larger one if the peak is over three
   * quarters of the size, and otherwise the present class.
   */
  StackClass advisedClass();
}
