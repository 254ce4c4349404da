package shop;

import io.micrometer.common.KeyValue;
import io.micrometer.observation.Observation;
import io.micrometer.observation.ObservationFilter;
import org.springframework.ai.chat.observation.ChatModelObservationContext;
import org.springframework.stereotype.Component;

/** Puts prompts and answers on the spans, where Spring AI would only log them. */
@Component
class Tracing implements ObservationFilter {
  @Override
  public Observation.Context map(Observation.Context context) {
    if (context instanceof ChatModelObservationContext chat) {
      add(chat, "agentcol.input", chat.getRequest().getUserMessage().getText());
      if (chat.getResponse() != null && chat.getResponse().getResult() != null) {
        add(chat, "agentcol.output", chat.getResponse().getResult().getOutput().getText());
      }
    }
    return context;
  }

  private static void add(Observation.Context context, String key, String text) {
    if (text != null) {
      context.addHighCardinalityKeyValue(KeyValue.of(key, text));
    }
  }
}
