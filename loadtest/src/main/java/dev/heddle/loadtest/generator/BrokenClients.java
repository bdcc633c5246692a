package dev.heddle.loadtest.generator;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.net.SocketException;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.SplittableRandom;

/** Clients that misbehave, one after another, in an order that a seed decides. */
public final class BrokenClients implements AutoCloseable {
  private static final int TIMEOUT_MILLIS = 20_000;
  private static final int MAX_STALLED = 100;
  private static final String HEAD = " HTTP/1.1\r\nHost: a\r\n";
  private static final String BODY = "x".repeat(20_000);
  private static final String SIZED = "Content-Length: " + BODY.length() + "\r\n\r\n" + BODY;
  private static final String CHUNKED = "Transfer-Encoding: chunked\r\n\r\n";
  private static final String ENDLESS_DOWNLOAD = "GET /bytes/2000000000" + HEAD + "\r\n";

  private static final List<String> REQUESTS =
      List.of(
          "GET /plaintext" + HEAD + "\r\n",
          ("GET /plaintext" + HEAD + "\r\n").repeat(200),
          "GET /sleep/50" + HEAD + "\r\nGET /plaintext" + HEAD + "\r\n",
          "GET /bytes/300000" + HEAD + "\r\n",
          "POST /length" + HEAD + SIZED,
          "POST /length" + HEAD + "Expect: 100-continue\r\n" + SIZED,
          "POST /text" + HEAD + SIZED,
          "POST /echo" + HEAD + CHUNKED + "5\r\nhello\r\n".repeat(500) + "0\r\n\r\n");

  private static final List<Refusal> REFUSALS =
      List.of(
          new Refusal(414, "GET /" + "a".repeat(20_000) + HEAD + "\r\n"),
          new Refusal(431, "GET /plaintext" + HEAD + "X-Big: " + "a".repeat(70_000) + "\r\n\r\n"),
          new Refusal(413, "POST /text" + HEAD + "Content-Length: 1000000000\r\n\r\n" + BODY),
          new Refusal(400, "POST /length" + HEAD + CHUNKED + "zz\r\n"),
          new Refusal(400, "POST /length" + HEAD + "Content-Length: 1\r\n" + SIZED),
          new Refusal(400, "\1\2\3 not HTTP at all\r\n\r\n"));

  private record Refusal(int status, String request) {}

  public enum Fault {
    RESETS_IN_MID_REQUEST,
    CLOSES_IN_MID_REQUEST,
    RESETS_IN_MID_RESPONSE,
    RESETS_AN_ECHO,
    SENDS_TOO_MUCH_OR_NONSENSE,
    STALLS_IN_MID_REQUEST,
    NEVER_READS;

    @Override
    public String toString() {
      return name().toLowerCase(Locale.ROOT).replace('_', ' ');
    }
  }

  private final InetSocketAddress http;
  private final InetSocketAddress echo;
  private final SplittableRandom random;
  private final List<Socket> stalled = new ArrayList<>();
  private final List<String> wrongRefusals = new ArrayList<>();

  public BrokenClients(InetSocketAddress http, InetSocketAddress echo, long seed) {
    this.http = http;
    this.echo = echo;
    this.random = new SplittableRandom(seed);
  }

  /** Runs one client. One that stalls stays connected until this is closed. */
  public Fault misbehave() throws IOException {
    // The faults that stall are last, and rare, because each holds a descriptor.
    boolean mayStall = stalled.size() < MAX_STALLED && random.nextInt(10) == 0;
    int choices = mayStall ? Fault.values().length : Fault.values().length - 2;
    Fault fault = Fault.values()[random.nextInt(choices)];
    Socket socket = new Socket();
    try {
      socket.connect(fault == Fault.RESETS_AN_ECHO ? echo : http, TIMEOUT_MILLIS);
      socket.setSoTimeout(TIMEOUT_MILLIS);
      commit(fault, socket);
      return fault;
    } finally {
      if (!stalled.contains(socket)) {
        socket.close();
      }
    }
  }

  /** The answers to bad requests that were not the documented refusal. */
  public List<String> wrongRefusals() {
    return List.copyOf(wrongRefusals);
  }

  private void commit(Fault fault, Socket socket) throws IOException {
    String request = pick(REQUESTS);
    String cut = request.substring(0, random.nextInt(request.length() + 1));
    switch (fault) {
      case RESETS_IN_MID_REQUEST, RESETS_AN_ECHO -> {
        socket.setSoLinger(true, 0);
        send(socket, cut);
      }
      case CLOSES_IN_MID_REQUEST -> send(socket, cut);
      case RESETS_IN_MID_RESPONSE -> {
        socket.setSoLinger(true, 0);
        send(socket, ENDLESS_DOWNLOAD);
        socket.getInputStream().skipNBytes(random.nextInt(200_000));
      }
      case SENDS_TOO_MUCH_OR_NONSENSE -> expect(pick(REFUSALS), socket);
      case STALLS_IN_MID_REQUEST, NEVER_READS -> {
        send(socket, fault == Fault.NEVER_READS ? ENDLESS_DOWNLOAD : cut);
        stalled.add(socket);
      }
    }
  }

  private void expect(Refusal refusal, Socket socket) throws IOException {
    String expected = "HTTP/1.1 " + refusal.status();
    String answer;
    try {
      send(socket, refusal.request());
      answer = new String(socket.getInputStream().readNBytes(expected.length()), ISO_8859_1);
    } catch (SocketException e) {
      answer = e.toString();
    }
    if (!answer.equals(expected)) {
      wrongRefusals.add("'" + answer + "' in place of " + refusal.status());
    }
  }

  private <T> T pick(List<T> choices) {
    return choices.get(random.nextInt(choices.size()));
  }

  private static void send(Socket socket, String text) throws IOException {
    socket.getOutputStream().write(text.getBytes(ISO_8859_1));
  }

  @Override
  public void close() throws IOException {
    for (Socket socket : stalled) {
      socket.close();
    }
  }
}
