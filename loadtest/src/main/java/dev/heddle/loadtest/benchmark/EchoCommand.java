package dev.heddle.loadtest.benchmark;

import dev.heddle.loadtest.generator.EchoTarget;
import dev.heddle.loadtest.generator.Target;
import java.net.InetSocketAddress;
import java.net.URI;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(name = "echo", description = "Load a TCP echo server of yours.")
@SuppressWarnings("NullAway.Init") // Picocli fills the fields.
public final class EchoCommand extends LoadCommand {
  @Parameters(paramLabel = "HOST:PORT", description = "As in localhost:9000.")
  String address;

  @Option(
      names = "--payload",
      paramLabel = "SIZE",
      converter = Size.class,
      description = "The size of each message.")
  long payload = 64;

  @Override
  Target target() {
    URI parsed = URI.create(address.contains("://") ? address.strip() : "tcp://" + address.strip());
    if (parsed.getHost() == null || parsed.getPort() < 0) {
      throw new IllegalArgumentException("'" + address + "' is not of the form host:port");
    }
    return new EchoTarget(
        new InetSocketAddress(parsed.getHost(), parsed.getPort()), checkedPayload(payload));
  }

  @Override
  String targetName() {
    return address;
  }
}
