package dev.heddle.server.http;

import static dev.heddle.server.http.Calls.call;
import static dev.heddle.server.http.Calls.get;
import static dev.heddle.server.http.Calls.request;
import static dev.heddle.server.http.Calls.serving;
import static dev.heddle.server.http.Calls.summary;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.heddle.coroutine.StackClass;
import dev.heddle.server.http.internal.Endpoint;
import dev.heddle.server.http.internal.Routes;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Random;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

@Tag("once")
class RouterTest {
  private static final Handler NAME = request -> Response.text(request.route());

  private static Router routes(String... declarations) {
    Router.Builder router = Router.builder();
    for (String declaration : declarations) {
      String[] words = declaration.split(" ", 2);
      router.route(words[0], words[1], NAME);
    }
    return router.build();
  }

  private static Middleware marking(String mark) {
    return (request, next) -> {
      request.beforeResponse(response -> response.withAddedHeader("Mark", mark));
      return next.handle(request);
    };
  }

  @Test
  void mostSpecificRouteWinsInAnyOrder() throws Exception {
    Map<String, String> winners =
        Map.of(
            "/users/me", "GET /users/me",
            "/users/7", "GET /users/{id}",
            "/users/me/posts", "GET /users/{id}/posts",
            "/users/7/other", "GET /users/{rest...}",
            "/users", "GET /users/{rest...}",
            "/other", "* /*",
            "/", "GET /");
    List<String> declarations =
        new ArrayList<>(winners.values().stream().distinct().sorted().toList());
    Random random = new Random(1);
    for (int round = 0; round < 20; round++) {
      Collections.shuffle(declarations, random);
      Router router = routes(declarations.toArray(new String[0]));
      for (Map.Entry<String, String> winner : winners.entrySet()) {
        assertThat(get(router, winner.getKey()).bodyText()).isEqualTo(winner.getValue());
      }
    }
  }

  @ParameterizedTest
  @CsvSource({
    "GET /a/{x}, GET /{y}/b, /a/b",
    "GET /a/{x}, GET /a/{y}, /a/y",
    "GET /a, GET /a/, /a",
    "GET /a/*, GET /{x}/b/c, /a/b/c",
    "GET /*, * /a, /a",
    "HEAD /{x}, GET /a, /a"
  })
  void conflictNamesBothRoutesAndAPath(String first, String second, String path) {
    assertThatThrownBy(() -> routes(first, second))
        .isInstanceOf(IllegalArgumentException.class)
        .hasMessageContaining(first + " and " + second.replaceAll("/$", ""))
        .hasMessageFindingMatch("(match|such as) " + path + "[,.]");
  }

  @ParameterizedTest
  @CsvSource({
    "users, start it with a slash",
    "/users/:id, {name}",
    "/a/*/b, last segment",
    "/{a}/{a}, two parameters",
    "/{a}.txt, whole segment",
    "/{}, name is made of",
    "/a?b, query()",
    "/a/../b, no request can have",
    "/100%, no request can have"
  })
  void invalidPatternSaysWhatToChange(String pattern, String advice) {
    assertThatThrownBy(() -> Router.builder().get(pattern, NAME)).hasMessageContaining(advice);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "/a/caf%C3%A9",
        "/a/caf%c3%a9",
        "/a/café",
        "/%61/café/",
        "//a//café",
        "/x/../a/./café",
        "/../a/%2E%2e/a/café?q=/..",
        "/a/café#top",
        "http://example.com:80/a/café?q",
        "HTTPS://example.com/a/café"
      })
  void everySpellingOfATargetIsOnePath(String target) throws Exception {
    Router router = Router.builder().get("/a/café", r -> Response.text(r.path())).build();
    assertThat(summary(get(router, target))).isEqualTo("200 /a/café");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {"/%", "/%4", "/%zz", "/%ff", "/%c0%ae", "/a%00", "a", "*", "", "http:///a"})
  void malformedTargetIs400(String target) throws Exception {
    assertThat(get(routes("GET /*"), target).status()).isEqualTo(400);
  }

  @Test
  void absoluteFormWithoutAPathIsTheRoot() throws Exception {
    assertThat(get(routes("GET /"), "http://example.com?a=/b").bodyText()).isEqualTo("GET /");
  }

  @Test
  void parametersAreDecodedExactlyOnce() throws Exception {
    Router router =
        Router.builder()
            .get("/one/{x}", request -> Response.text(request.param("x")))
            .get("/rest/{x...}", request -> Response.text(request.param("x")))
            .build();
    assertThat(get(router, "/one/a%2Fb+c%20%252F").bodyText()).isEqualTo("a/b+c %2F");
    assertThat(get(router, "/rest//a/b%25").bodyText()).isEqualTo("a/b%");
    assertThat(get(router, "/rest").bodyText()).isEmpty();
    assertThat(get(router, "/rest/..%2Fsecret").status()).isEqualTo(400);
    assertThat(get(router, "/one/").status()).isEqualTo(404);
  }

  @Test
  void headOptionsAndOtherMethods() throws Exception {
    Router router = routes("GET /a", "delete /{x}", "GET /b", "HEAD /b");
    Routes table = (Routes) router;
    assertThat(table.find("HEAD", "/a").name()).isEqualTo("GET /a");
    assertThat(table.find("HEAD", "/b").name()).isEqualTo("HEAD /b");
    assertThat(summary(call(router, "HEAD", "/a"))).isEqualTo("200 ");
    for (Map.Entry<String, Integer> method : Map.of("POST", 405, "OPTIONS", 204).entrySet()) {
      Response response = call(router, method.getKey(), "/a");
      assertThat(response.status()).isEqualTo(method.getValue());
      assertThat(response.header("Allow")).contains("DELETE, GET, HEAD, OPTIONS");
    }
    assertThat(call(router, "OPTIONS", "*").status()).isEqualTo(204);
    assertThat(call(router, "OPTIONS", "/no/such").status()).isEqualTo(404);
    assertThat(call(router, "CONNECT", "example.com:443").status()).isEqualTo(501);
  }

  @Test
  void mountedRouterKeepsItsMiddlewareInsideItsParents() throws Exception {
    Router posts =
        Router.builder()
            .get("/", request -> Response.text("posts of " + request.param("user")))
            .get("/{id}", RouteOptions.DEFAULT.withMiddleware(marking("route")), NAME)
            .use(marking("inner"))
            .notFound(request -> Response.text("no such post").withStatus(404))
            .build();
    Router api = Router.builder().mount("/users/{user}/posts/", posts).build();
    Router root = Router.builder().use(marking("outer")).mount("/v1", api).get("/", NAME).build();

    assertThat(get(root, "/v1/users/ada/posts").bodyText()).isEqualTo("posts of ada");
    Response post = get(root, "/v1/users/ada/posts/7");
    assertThat(post.bodyText()).isEqualTo("GET /v1/users/{user}/posts/{id}");
    assertThat(post.headers().all("mark")).containsExactly("route", "inner", "outer");
    Response missing = get(root, "/v1/users/ada/posts/7/8");
    assertThat(summary(missing)).isEqualTo("404 no such post");
    assertThat(missing.headers().all("mark")).containsExactly("inner", "outer");
    assertThat(get(root, "/v2").headers().all("mark")).containsExactly("outer");
  }

  @Test
  void routerMountedAtTheRootSeesOtherMethodsForItsOwnPaths() throws Exception {
    Router inner = Router.builder().use(marking("inner")).post("/a", NAME).build();
    Router root = Router.builder().mount("/", inner).build();
    assertThat(call(root, "OPTIONS", "/a").header("Mark")).contains("inner");
    assertThatThrownBy(() -> Router.builder().post("/a", NAME).mount("/", inner).build())
        .hasMessageContaining("POST /a and POST /a conflict");
  }

  @Test
  void endpointsCarryTheirRoutesOptions() {
    Routes routes =
        (Routes)
            Router.builder()
                .get("/plain", NAME)
                .post("/deep", StackClass.COMPUTE, NAME)
                .put("/jdbc", RouteOptions.DEFAULT.withBlocking(true), NAME)
                .build();
    assertThat(routes.find("GET", "/plain").stackClass()).isNull();
    assertThat(routes.find("POST", "/deep").stackClass()).isEqualTo(StackClass.COMPUTE);
    assertThat(routes.endpoints())
        .filteredOn(Endpoint::blocking)
        .extracting(Endpoint::name)
        .containsExactly("PUT /jdbc");
    assertThat(routes.endpoints()).extracting(Endpoint::index).containsExactly(0, 1, 2, 3);
  }

  @Test
  void middlewareCanAnswerAloneOrLeaveAnAttribute() throws Exception {
    Attribute<String> user = Attribute.of("user");
    Router router =
        serving(
            request -> Response.text(request.attribute(user).orElseThrow()),
            (request, next) -> {
              if (request.header("User").isEmpty()) {
                return Response.of(401);
              }
              request.setAttribute(user, request.header("user").orElseThrow());
              return next.handle(request);
            });
    assertThat(get(router, "/").status()).isEqualTo(401);
    assertThat(get(router, "/", "USER", "ada").bodyText()).isEqualTo("ada");
  }
}
