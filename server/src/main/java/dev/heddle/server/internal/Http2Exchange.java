package dev.heddle.server.internal;

import dev.heddle.server.internal.HttpProtocol.Route;
import java.io.IOException;
import java.net.SocketAddress;
import java.nio.channels.FileChannel;

/** The handler's side of one HTTP/2 stream, which differs from HTTP/1.1's in very little. */
final class Http2Exchange extends LinkExchange {
  Http2Exchange(Link link, RequestHead head, Route route, SocketAddress peer) {
    super(link, head, route, peer);
  }

  @Override
  public String protocol() {
    return "HTTP/2.0";
  }

  @Override
  public void writeFile(FileChannel file, long position, long count) throws IOException {
    FileCopy.write(file, position, count, this);
  }
}
