package shop;

import io.micrometer.observation.Observation; // docs
import io.micrometer.observation.ObservationRegistry; // docs
import java.util.stream.Collectors;
import org.springframework.ai.chat.client.ChatClient;
import org.springframework.ai.chat.client.advisor.api.MemoryAdvisor;
import org.springframework.ai.chat.model.ChatResponse;
import org.springframework.ai.chat.prompt.Prompt;
import org.springframework.ai.model.tool.ToolCallDecision;
import org.springframework.ai.model.tool.ToolCallDecisions;
import org.springframework.ai.model.tool.ToolCallingChatOptions;
import org.springframework.ai.model.tool.ToolCallingManager;
import org.springframework.ai.support.ToolCallbacks;
import org.springframework.ai.tool.annotation.Tool;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.autoconfigure.SpringBootApplication;

/** The support agent. */
@SpringBootApplication
public class Agent {
  @Autowired private ObservationRegistry registry; // docs
  @Autowired private ToolCallingManager manager;
  private final ChatClient expert;
  private final ChatClient support;

  Agent(ChatClient.Builder builder) {
    expert = builder.clone().defaultSystem("You are the returns expert of a kitchen shop.").build();
    support = builder.defaultSystem("You help the customers of a kitchen shop.").build();
  }

  @Tool(name = "get_order", description = "Look up an order")
  String getOrder(String order_id) {
    return order_id + (order_id.equals("A-1001") ? ": shipped" : ": packing");
  }

  @Tool(name = "check_stock", description = "Say whether an item is in stock")
  String checkStock(String item) {
    throw new IllegalStateException("the warehouse is offline");
  }

  @Tool(name = "refund_order", description = "Refund an order", requiresConfirmation = true)
  String refundOrder(String order_id) {
    return order_id + ": refunded";
  }

  @Tool(name = "ask_expert", description = "Ask about returns")
  String askExpert(String question) {
    return expert.prompt(question).call().content();
  }

  String send(Story.Turn turn, Prompt prompt) {
    var request = support.prompt(prompt).tools(this);
    request.advisors(a -> a.param(MemoryAdvisor.CONVERSATION_ID, turn.session())); // docs
    if (turn.name().equals("stream")) {
      return request.stream().content().collect(Collectors.joining()).block();
    }
    var response = request.call().chatResponse();
    if (ToolCallDecisions.isAwaitingDecision(response) && Story.approve()) {
      return Observation.createNotStarted("resume", registry).observe(() -> resume(turn, response)); // docs: after an approval
    }
    return response.getResult().getOutput().getText();
  }

  private String resume(Story.Turn turn, ChatResponse paused) {
    var allowed = ToolCallDecisions.awaitingDecision(paused).stream().map(ToolCallDecision::allow).toList();
    var options = ToolCallingChatOptions.builder().toolCallbacks(ToolCallbacks.from(this)).build();
    var result = manager.executeToolCalls(new Prompt(turn.prompt(), options), paused, new ToolCallDecisions(allowed));
    return send(turn, new Prompt(result.conversationHistory()));
  }

  public static void main(String[] args) {
    var model = "--spring.ai.openai.chat.model=gpt-5-mini";
    var url = "--spring.ai.openai.base-url=" + Story.MODEL_URL + "/v1";
    try (var application = SpringApplication.run(Agent.class, model, url, "--spring.main.web-application-type=none")) {
      var agent = application.getBean(Agent.class);
      Story.play(turn -> agent.send(turn, new Prompt(turn.prompt())));
    }
    System.exit(0); // The HTTP client's idle threads would keep the JVM alive.
  }
}
