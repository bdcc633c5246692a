package dev.heddle.server.websocket;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.heddle.server.testing.RawClient;
import dev.heddle.server.testing.TestServer;
import java.io.DataInputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.stream.Stream;

/** A WebSocket client that sends exactly the frames it is given. */
record RawSocket(RawClient client) {
  static final int FIN = 0x80;
  static final int MORE = 0;
  static final int TEXT = 1;
  static final int BINARY = 2;
  static final int CLOSE = 8;
  static final int PING = 9;
  static final int PONG = 10;

  private static final byte[] MASK = {0x12, 0x34, 0x56, (byte) 0x9a};

  @SuppressWarnings("ArrayRecordComponent") // Never compared.
  record Frame(int opcode, byte[] bytes) {
    String text() {
      return new String(bytes, UTF_8);
    }
  }

  /** The request of RFC 6455's example, with more header lines. */
  static String handshake(String path, String... more) {
    Stream<String> usual =
        Stream.of(
            "Upgrade: WebSocket",
            "Connection: keep-alive, Upgrade",
            "Sec-WebSocket-Key: dGhlIHNhbXBsZSBub25jZQ==",
            "Sec-WebSocket-Version: 13");
    return RawClient.head(
        "GET", path, Stream.concat(usual, Stream.of(more)).toArray(String[]::new));
  }

  static RawSocket open(TestServer server) throws IOException {
    RawClient client = server.connect().send(handshake("/"));
    assertThat(client.replyHead().status()).isEqualTo(101);
    return new RawSocket(client);
  }

  static byte[] header(int first, long length) {
    ByteBuffer header = ByteBuffer.allocate(14).put((byte) first);
    if (length < 126) {
      header.put((byte) (0x80 | length));
    } else if (length < 65_536) {
      header.put((byte) 0xfe).putShort((short) length);
    } else {
      header.put((byte) 0xff).putLong(length);
    }
    return Arrays.copyOf(header.put(MASK).array(), header.position());
  }

  static byte[] frame(int first, byte[] payload) {
    byte[] header = header(first, payload.length);
    byte[] frame = Arrays.copyOf(header, header.length + payload.length);
    for (int i = 0; i < payload.length; i++) {
      frame[header.length + i] = (byte) (payload[i] ^ MASK[i % 4]);
    }
    return frame;
  }

  RawSocket send(int first, byte[] payload) throws IOException {
    client.send(frame(first, payload));
    return this;
  }

  RawSocket send(int first, String text) throws IOException {
    return send(first, text.getBytes(UTF_8));
  }

  RawSocket sendClose(int code, String reason) throws IOException {
    byte[] text = reason.getBytes(UTF_8);
    return send(
        FIN | CLOSE, ByteBuffer.allocate(2 + text.length).putShort((short) code).put(text).array());
  }

  Frame read() throws IOException {
    DataInputStream in = new DataInputStream(client.input());
    int first = in.readUnsignedByte();
    int size = in.readUnsignedByte();
    assertThat(first & 0xf0).isEqualTo(FIN);
    long length = size == 127 ? in.readLong() : size == 126 ? in.readUnsignedShort() : size;
    return new Frame(first & 0x0f, client.read((int) length));
  }

  String read(int opcode) throws IOException {
    Frame frame = read();
    assertThat(frame.opcode()).as("opcode").isEqualTo(opcode);
    return frame.text();
  }

  CloseStatus readClose() throws IOException {
    Frame frame = read();
    assertThat(frame.opcode()).as("opcode").isEqualTo(CLOSE);
    ByteBuffer body = ByteBuffer.wrap(frame.bytes());
    int code = body.hasRemaining() ? body.getShort() : CloseStatus.NO_CODE;
    return new CloseStatus(code, UTF_8.newDecoder().decode(body).toString());
  }
}
