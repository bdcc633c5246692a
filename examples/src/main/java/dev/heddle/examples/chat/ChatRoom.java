package dev.heddle.examples.chat;

import dev.heddle.coroutine.Channel;
import dev.heddle.coroutine.Mutex;
import dev.heddle.coroutine.StackClass;
import dev.heddle.coroutine.TaskGroup;
import dev.heddle.server.websocket.CloseStatus;
import dev.heddle.server.websocket.Message;
import dev.heddle.server.websocket.WebSocket;
import dev.heddle.server.websocket.WebSocketException;
import java.io.IOException;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;

/**
 * Passes each member's messages to all members, who see them in one order. A member has a reader
 * and a writer task, and a channel from all readers to its writer. No reader waits for a writer, so
 * a member that stops reading slows nobody down, and is dropped when its channel is full.
 */
public final class ChatRoom {
  private static final int MAX_BACKLOG_MESSAGES = 4096;
  private static final long MAX_BACKLOG_BYTES = 8 << 20;

  private final Set<Member> members = ConcurrentHashMap.newKeySet();
  private final Mutex oneAtATime = new Mutex();

  /** Serves a member until it leaves. The calling task is its reader. */
  public void join(WebSocket socket) throws Exception {
    Member member = new Member(socket);
    members.add(member);
    try {
      TaskGroup.run(
          group -> {
            group.spawn(StackClass.IO, member::write);
            for (Message message; (message = socket.receive()) != null; ) {
              broadcast(message);
            }
            group.cancelAll();
          });
    } finally {
      members.remove(member);
    }
  }

  private void broadcast(Message message) {
    oneAtATime.withLock(() -> members.forEach(member -> member.deliver(message)));
  }

  private static final class Member {
    private final WebSocket socket;
    private final Channel<Message> backlog = Channel.buffered(MAX_BACKLOG_MESSAGES);
    private final AtomicLong backlogBytes = new AtomicLong();

    Member(WebSocket socket) {
      this.socket = socket;
    }

    void deliver(Message message) {
      if (backlogBytes.addAndGet(message.size()) > MAX_BACKLOG_BYTES || !backlog.trySend(message)) {
        socket.close(CloseStatus.POLICY_VIOLATION, "You have fallen too far behind");
      }
    }

    void write() throws IOException {
      try {
        for (Message message : backlog) {
          backlogBytes.addAndGet(-message.size());
          socket.send(message);
        }
      } catch (WebSocketException expected) {
        // The reader ends too, once it has passed on the member's last words.
      }
    }
  }
}
