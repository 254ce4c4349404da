package shop;

import java.io.IOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.util.function.Function;
import tools.jackson.databind.json.JsonMapper;

/** The loop that takes each turn from the scripted model. */
final class Story {
  static final String MODEL_URL = System.getenv("MODEL_URL");
  private static final HttpClient HTTP = HttpClient.newHttpClient();

  record Turn(String name, String prompt, String session) {}

  private Story() {}

  /** Has ask answer each turn of the story. */
  static void play(Function<Turn, String> ask) throws IOException, InterruptedException {
    var turn = next("");
    while (turn != null) {
      var answer = "";
      try {
        answer = ask.apply(turn);
      } catch (RuntimeException error) {
        if (!turn.name().equals("failure")) {
          throw error;
        }
      }
      turn = next(answer);
    }
  }

  private static Turn next(String answer) throws IOException, InterruptedException {
    var request = HttpRequest.newBuilder(URI.create(MODEL_URL + "/story/next"));
    var response = HTTP.send(request.POST(HttpRequest.BodyPublishers.ofString(answer)).build(), HttpResponse.BodyHandlers.ofString());
    return JsonMapper.shared().readValue(response.body(), Turn.class);
  }
}
