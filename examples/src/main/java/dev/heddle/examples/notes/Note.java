package dev.heddle.examples.notes;

/** A stored note, as it appears in JSON. */
record Note(long id, String text) {}
