package dev.heddle.loadtest.benchmark;

import dev.heddle.loadtest.process.ChildServer;
import dev.heddle.loadtest.report.Report;
import dev.heddle.loadtest.report.Section;
import java.io.IOException;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpRequest.BodyPublishers;
import java.net.http.HttpResponse;
import java.net.http.HttpResponse.BodyHandlers;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicLong;
import picocli.CommandLine.Command;

@Command(name = "streaming", description = "2 GB up and 2 GB down through a heap of 64 MiB.")
public final class StreamingBenchmark extends Benchmark {
  private static final int BLOCK = 50_000;
  private static final int PATIENCE_MINUTES = 5;

  /** The heap is bounded by its flag; this bounds what could pile up outside it. */
  private static final long RESIDENT_TARGET = 256L << 20;

  @Override
  protected void measure(Report report)
      throws IOException, InterruptedException, ExecutionException, TimeoutException {
    long size = quick ? 200_000_000 : 2_000_000_000;
    Section section = report.section("%,d bytes each way, with -Xmx64m".formatted(size));
    HttpClient client = HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();
    try (ChildServer server = start(demo(List.of("-Xmx64m")))) {
      progress("uploading");
      long start = System.nanoTime();
      List<byte[]> blocks = Collections.nCopies((int) (size / BLOCK), new byte[BLOCK]);
      HttpRequest upload =
          HttpRequest.newBuilder(server.url("/length"))
              .POST(BodyPublishers.fromPublisher(BodyPublishers.ofByteArrays(blocks), size))
              .build();
      HttpResponse<String> length =
          client.sendAsync(upload, BodyHandlers.ofString()).get(PATIENCE_MINUTES, TimeUnit.MINUTES);
      tabulate(section, "upload", size, start, server);
      report.check(
          "The whole upload arrives",
          length.statusCode() == 200 && length.body().strip().equals(Long.toString(size)),
          length.statusCode() + " " + length.body().strip());

      progress("downloading");
      start = System.nanoTime();
      AtomicLong received = new AtomicLong();
      HttpResponse<Void> download =
          client
              .sendAsync(
                  HttpRequest.newBuilder(server.url("/bytes/" + size)).build(),
                  BodyHandlers.ofByteArrayConsumer(
                      part -> part.ifPresent(bytes -> received.addAndGet(bytes.length))))
              .get(PATIENCE_MINUTES, TimeUnit.MINUTES);
      tabulate(section, "download", size, start, server);
      report.check(
          "The whole download arrives",
          download.statusCode() == 200 && received.get() == size,
          download.statusCode() + " " + received.get());

      long peak = server.footprint().peakResident();
      report.check(
          "Resident memory stays under " + mib(RESIDENT_TARGET), peak < RESIDENT_TARGET, mib(peak));
    }
  }

  private static void tabulate(
      Section section, String subject, long size, long start, ChildServer server)
      throws IOException {
    section.add(subject, "MB/s", size * 1e3 / (System.nanoTime() - start));
    section.add(subject, "peak resident MiB", server.footprint().peakResident() / MIB);
  }
}
