package shop;

import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpRequest.BodyPublishers;
import java.net.http.HttpResponse.BodyHandlers;
import java.util.function.Function;
import tools.jackson.databind.json.JsonMapper;

/** The loop that takes each turn from the scripted model. */
final class Story {
  static final String MODEL_URL = System.getenv("MODEL_URL");
  private static final HttpClient HTTP = HttpClient.newHttpClient();

  record Turn(String name, String prompt, String session) {}

  private Story() {}

  /** Has ask answer each turn of the story. */
  static void play(Function<Turn, String> ask) {
    var turn = post("next", "", Turn.class);
    while (turn != null) {
      var answer = "";
      try {
        answer = ask.apply(turn);
      } catch (RuntimeException error) {
        if (!turn.name().equals("failure")) {
          throw error;
        }
      }
      turn = post("next", answer, Turn.class);
    }
  }

  /** Waits for a person's approval. */
  static boolean approve() {
    return post("approve", "", Boolean.class);
  }

  private static <T> T post(String step, String text, Class<T> type) {
    var request = HttpRequest.newBuilder(URI.create(MODEL_URL + "/story/" + step)).POST(BodyPublishers.ofString(text));
    var response = HTTP.sendAsync(request.build(), BodyHandlers.ofString()).join();
    return JsonMapper.shared().readValue(response.body(), type);
  }
}
