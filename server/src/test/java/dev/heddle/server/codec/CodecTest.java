package dev.heddle.server.codec;

import static dev.heddle.server.testing.Eventually.eventually;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.heddle.coroutine.TaskGroup;
import dev.heddle.server.Connector;
import dev.heddle.server.TcpHandler;
import dev.heddle.server.testing.Background;
import dev.heddle.server.testing.Gate;
import dev.heddle.server.testing.LogCapture;
import dev.heddle.server.testing.Plateau;
import dev.heddle.server.testing.RawClient;
import dev.heddle.server.testing.TestServer;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.handler.codec.LengthFieldBasedFrameDecoder;
import io.netty.handler.codec.LengthFieldPrepender;
import io.netty.handler.codec.LineBasedFrameDecoder;
import io.netty.handler.codec.string.LineEncoder;
import io.netty.handler.codec.string.LineSeparator;
import io.netty.handler.codec.string.StringDecoder;
import java.io.IOException;
import java.net.SocketException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;

class CodecTest {
  private static final Codec<String, String> LINES =
      Codec.of(
          String.class,
          String.class,
          pipeline ->
              pipeline.addLast(
                  new LineBasedFrameDecoder(20),
                  new StringDecoder(UTF_8),
                  new LineEncoder(LineSeparator.UNIX, UTF_8)));
  private static final Codec<ByteBuf, ByteBuf> FRAMES =
      Codec.of(
          ByteBuf.class,
          ByteBuf.class,
          pipeline ->
              pipeline.addLast(
                  new LengthFieldBasedFrameDecoder(Integer.MAX_VALUE, 0, 4, 0, 4),
                  new LengthFieldPrepender(4)));

  private static <T> void echo(MessageConnection<T, T> connection) throws IOException {
    for (T message; (message = connection.receive()) != null; ) {
      connection.send(message);
    }
  }

  private static byte[] frame(int announced, int size) {
    return ByteBuffer.allocate(4 + size).putInt(announced).array();
  }

  @Test
  void messagesAreDecodedHoweverTheyAreCut() throws Exception {
    try (TestServer server = TestServer.tcp(LINES.handler(CodecTest::echo))) {
      RawClient client = server.connect().send("one\r\ntwo\nthr");
      assertThat(client.read(8)).asString().isEqualTo("one\ntwo\n");
      assertThat(client.send("ee\n").shutdownOutput().readToEnd()).isEqualTo("three\n");
    }
  }

  @Test
  void badInputComesAfterTheGoodAndIsLoggedInOneLine() throws Exception {
    try (LogCapture log = new LogCapture();
        TestServer server = TestServer.tcp(LINES.handler(CodecTest::echo))) {
      RawClient client = server.connect().send("good\n" + "x".repeat(30) + "\nlate\n");
      assertThat(client.readToEnd()).isEqualTo("good\n");
      assertThat(log.containing("cannot be decoded")).singleElement().asString().contains("(20)");
      assertThat(log.errors()).isEmpty();
    }
  }

  @Test
  void decoderWithoutLimitIsStillBounded() throws Exception {
    Codec<ByteBuf, ByteBuf> bounded = FRAMES.withMaxMessageBytes(50_000);
    try (LogCapture log = new LogCapture();
        TestServer server = TestServer.tcp(bounded.handler(CodecTest::echo))) {
      RawClient client = server.connect();
      for (int i = 0; i < 3; i++) {
        assertThat(client.send(frame(40_000, 40_000)).read(40_004)).hasSize(40_004);
      }
      client.send(frame(1 << 30, 70_000)).assertClosed();
      assertThat(log.containing("over the limit of 50000 bytes")).hasSize(1);
    }
  }

  @Test
  void bothDirectionsPushBack() throws Exception {
    AtomicInteger sent = new AtomicInteger();
    int total = 240;
    try (TestServer server = TestServer.tcp(FRAMES.handler(CodecTest::echo))) {
      RawClient client = server.connect();
      client.socket().setSendBufferSize(64 << 10);
      client.socket().setReceiveBufferSize(128 << 10);
      byte[] frame = frame(100_000, 100_000);
      Background sender =
          Background.run(
              () -> {
                for (; sent.get() < total; sent.incrementAndGet()) {
                  client.send(frame);
                }
              });
      assertThat(Plateau.of(sent::get)).isLessThan(total);
      for (int i = 0; i < total; i++) {
        assertThat(ByteBuffer.wrap(client.read(frame.length)).getInt()).isEqualTo(100_000);
      }
      sender.join();
    }
  }

  @Test
  void manyTasksSendOnAnOutboundConnection() throws Exception {
    TcpHandler echo = LINES.handler(CodecTest::echo);
    try (TestServer server = TestServer.start(s -> s.loops(2).tcp(0, echo))) {
      List<String> heard = server.server().scheduler().spawn(() -> talk(server.port())).join();
      assertThat(heard).doesNotHaveDuplicates().allMatch(line -> line.matches("\\d:\\d+"));
    }
  }

  private static List<String> talk(int port) throws Exception {
    List<String> heard = new ArrayList<>();
    try (MessageConnection<String, String> lines =
        LINES.open(Connector.tcp().connect("127.0.0.1", port))) {
      TaskGroup.run(
          group -> {
            for (int i = 0; i < 10; i++) {
              String sender = i + ":";
              group.spawn(
                  () -> {
                    for (int number = 0; number < 100; number++) {
                      lines.send(sender + number);
                    }
                  });
            }
            while (heard.size() < 1000) {
              heard.add(lines.receive());
            }
          });
    }
    return heard;
  }

  @Test
  void everyMessageIsReleasedBySendOrByClose() throws Exception {
    List<ByteBuf> buffers = new CopyOnWriteArrayList<>();
    Codec<ByteBuf, ByteBuf> noting =
        Codec.of(
            ByteBuf.class,
            ByteBuf.class,
            pipeline ->
                pipeline.addLast(
                    new LineBasedFrameDecoder(20),
                    new ChannelInboundHandlerAdapter() {
                      @Override
                      public void channelRead(ChannelHandlerContext context, Object line) {
                        buffers.add((ByteBuf) line);
                        context.fireChannelRead(line);
                      }
                    }));
    Gate done = new Gate();
    done.open();
    MessageHandler<ByteBuf, ByteBuf> handler =
        connection -> {
          connection.send(connection.receive());
          connection.close();
          ByteBuf late = Unpooled.buffer(1);
          buffers.add(late);
          assertThatThrownBy(() -> connection.send(late)).isInstanceOf(SocketException.class);
          done.park();
        };
    try (TestServer server = TestServer.tcp(noting.handler(handler))) {
      assertThat(server.connect().send("sent\nunread\nunfinished").readToEnd()).isEqualTo("sent");
      done.awaitArrivals(1);
      assertThat(buffers).hasSize(3).allMatch(buffer -> buffer.refCnt() == 0);
    }
  }

  @Test
  void handlersMayGreetAndClose() throws Exception {
    Codec<String, String> greeting =
        Codec.of(
            String.class,
            String.class,
            pipeline ->
                pipeline.addLast(
                    new ChannelInboundHandlerAdapter() {
                      @Override
                      @SuppressWarnings("FutureReturnValueIgnored")
                      public void channelActive(ChannelHandlerContext context) {
                        context.writeAndFlush(Unpooled.copiedBuffer("hi", UTF_8));
                        context.close();
                      }
                    }));
    try (TestServer server = TestServer.tcp(greeting.handler(CodecTest::echo))) {
      assertThat(server.connect().readToEnd()).isEqualTo("hi");
    }
  }

  @Test
  void aDecoderThatBlocksHoldsUpOnlyItsOwnConnection() throws Exception {
    Gate gate = new Gate();
    Codec<String, String> blocking =
        Codec.of(
            String.class,
            String.class,
            pipeline ->
                pipeline.addLast(
                    new LineBasedFrameDecoder(20),
                    new StringDecoder(UTF_8),
                    new LineEncoder(LineSeparator.UNIX, UTF_8),
                    new ChannelInboundHandlerAdapter() {
                      @Override
                      public void channelRead(ChannelHandlerContext context, Object line)
                          throws Exception {
                        if (line.equals("block")) {
                          gate.block();
                        }
                        context.fireChannelRead(line);
                      }
                    }));
    try (TestServer server = TestServer.tcp(blocking.handler(CodecTest::echo))) {
      RawClient blocked = server.connect().send("block\n");
      gate.awaitArrivals(1);
      assertThat(server.connect().send("quick\n").shutdownOutput().readToEnd())
          .isEqualTo("quick\n");
      gate.open();
      assertThat(blocked.shutdownOutput().readToEnd()).isEqualTo("block\n");
    }
  }

  @Test
  void missingDecoderIsLoggedAsAnError() throws Exception {
    Codec<String, String> bare = Codec.of(String.class, String.class, pipeline -> {});
    try (LogCapture log = new LogCapture();
        TestServer server = TestServer.tcp(bare.handler(CodecTest::echo))) {
      server.connect().send("a").assertClosed();
      eventually().until(log::errors, errors -> errors.size() == 1);
    }
  }
}
