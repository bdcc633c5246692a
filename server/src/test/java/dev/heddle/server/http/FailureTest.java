package dev.heddle.server.http;

import static dev.heddle.server.http.Calls.call;
import static dev.heddle.server.http.Calls.get;
import static dev.heddle.server.http.Calls.request;
import static dev.heddle.server.http.Calls.serving;
import static dev.heddle.server.http.Calls.summary;
import static dev.heddle.server.http.Calls.throwing;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.heddle.coroutine.CancelledException;
import dev.heddle.coroutine.StackBudgetException;
import dev.heddle.server.http.internal.MalformedBodyException;
import java.io.FileNotFoundException;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

@Tag("once")
class FailureTest {
  @RegisterExtension final HttpLog log = new HttpLog();

  private static Router streaming(long length, BodyWriter writer) {
    return serving(request -> Response.stream("text/plain", length, writer));
  }

  @Test
  void exceptionIsABare500AndOneLogEntry() throws Exception {
    Response response = get(serving(throwing(new IOException("secret"))), "/a%0Ab?token=secret");
    assertThat(summary(response)).isEqualTo("500 Internal Server Error");
    assertThat(log.lines()).containsExactly("ERROR * /* for \"/a\\x0ab\" failed");
    assertThat(log.events().get(0).getThrowableProxy().getMessage()).isEqualTo("secret");
  }

  @Test
  void nullResponseIsExplained() throws Exception {
    assertThat(get(serving(request -> null), "/").status()).isEqualTo(500);
    assertThat(log.events().get(0).getThrowableProxy().getMessage()).contains("no response");
  }

  @Test
  void cancellationOfSomeOtherTaskIsAFailure() throws Exception {
    assertThat(get(serving(throwing(new CancelledException("child"))), "/").status())
        .isEqualTo(500);
    assertThat(log.lines()).hasSize(1);
  }

  @Test
  void refusalsKeepTheirStatusPastACatchAllAndAreNotLogged() throws Exception {
    Router router =
        Router.builder()
            .get("/teapot", throwing(new HttpException(418, "Teapot")))
            .get("/busy", throwing(new StackBudgetException("spent")))
            .get(
                "/cut", throwing(new UncheckedIOException(new MalformedBodyException("Bad chunk"))))
            .exception(Exception.class, (request, e) -> Response.of(500))
            .build();
    assertThat(summary(get(router, "/teapot"))).isEqualTo("418 Teapot");
    assertThat(summary(get(router, "/cut"))).isEqualTo("400 Bad chunk");
    Response busy = get(router, "/busy");
    assertThat(busy.status()).isEqualTo(503);
    assertThat(busy.header("Retry-After")).contains("1");
    assertThat(log.lines()).isEmpty();
  }

  @Test
  void nearestClassAndThenInnermostRouterWins() throws Exception {
    Router inner =
        Router.builder()
            .get("/file", throwing(new FileNotFoundException()))
            .get("/io", throwing(new IOException()))
            .exception(IOException.class, (request, e) -> Response.of(401))
            .build();
    Router router =
        Router.builder()
            .mount("/in", inner)
            .get("/io", throwing(new IOException()))
            .exception(IOException.class, (request, e) -> Response.of(402))
            .exception(
                FileNotFoundException.class,
                (request, e) -> {
                  throw new HttpException(403, "No");
                })
            .build();
    assertThat(get(router, "/in/io").status()).isEqualTo(401);
    assertThat(get(router, "/io").status()).isEqualTo(402);
    assertThat(get(router, "/in/file").status()).isEqualTo(403);
    assertThat(log.lines()).isEmpty();
  }

  @Test
  void oneMapperRendersEveryError() throws Exception {
    Router router =
        Router.builder()
            .get("/", throwing(new IllegalStateException()))
            .exception(
                HttpException.class,
                (request, e) -> Response.json(List.of(e.status())).withStatus(e.status()))
            .build();
    assertThat(summary(get(router, "/none"))).isEqualTo("404 [404]");
    assertThat(call(router, "PUT", "/").header("Allow")).contains("GET, HEAD, OPTIONS");
    assertThat(summary(get(router, "/"))).isEqualTo("500 [500]");
    assertThat(log.lines()).hasSize(1);
  }

  @Test
  void failingMapperStillGivesA500AndOneEntry() throws Exception {
    Router router =
        Router.builder()
            .get("/", throwing(new IOException("first")))
            .exception(
                IOException.class,
                (request, e) -> {
                  throw new IllegalStateException("second");
                })
            .build();
    assertThat(get(router, "/").status()).isEqualTo(500);
    assertThat(log.lines()).singleElement().asString().contains("so did its error response");
  }

  @Test
  void overflowIsLoggedWithAShortTrace() throws Exception {
    Handler endless =
        new Handler() {
          @Override
          public Response handle(Request request) {
            return handle(request).withStatus(200);
          }
        };
    assertThat(get(serving(endless), "/").status()).isEqualTo(500);
    assertThat(log.lines()).singleElement().asString().contains("* /* overflowed");
    assertThat(log.events().get(0).getThrowableProxy().getStackTraceElementProxyArray())
        .hasSize(32);
  }

  @Test
  void writerThatFailsBeforeItsFirstByteGetsAnErrorResponse() throws Exception {
    Router router =
        streaming(
            5,
            out -> {
              throw new HttpException(409, "Not now");
            });
    assertThat(summary(get(router, "/"))).isEqualTo("409 Not now");
  }

  @Test
  void cutBodyNeverLooksWhole() {
    List<BodyWriter> writers =
        List.of(
            out -> {
              try (out) {
                out.write(new byte[5]);
                throw new IOException("after the last byte");
              }
            },
            out -> {
              out.flush();
              throw new HttpException(404, "too late");
            },
            out -> out.write(new byte[4]),
            out -> {
              out.write(new byte[5]);
              assertThatThrownBy(() -> out.write(1)).hasMessageContaining("longer");
            });
    for (BodyWriter writer : writers) {
      assertThatThrownBy(() -> get(streaming(5, writer), "/")).hasMessageContaining("aborted");
    }
    assertThat(log.lines()).hasSize(writers.size()).allMatch(line -> line.endsWith("was aborted"));
  }
}
