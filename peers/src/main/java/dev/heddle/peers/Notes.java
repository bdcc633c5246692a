package dev.heddle.peers;

import java.sql.SQLException;
import java.util.Optional;

/** Looks a note up with blocking JDBC. */
interface Notes {
  Optional<?> find(long id) throws SQLException;
}
