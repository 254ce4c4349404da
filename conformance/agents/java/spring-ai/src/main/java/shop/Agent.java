package shop;

import java.util.stream.Collectors;
import org.springframework.ai.chat.client.ChatClient;
import org.springframework.ai.chat.client.advisor.MessageChatMemoryAdvisor;
import org.springframework.ai.chat.memory.ChatMemory;
import org.springframework.ai.tool.annotation.Tool;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.autoconfigure.SpringBootApplication;

/** The support agent. */
@SpringBootApplication
public class Agent {
  private final ChatClient expert;
  private final ChatClient support;

  Agent(ChatClient.Builder builder, ChatMemory memory) {
    expert = builder.clone().defaultSystem("You are the returns expert of a kitchen shop.").build();
    support =
        builder
            .defaultSystem("You help the customers of a kitchen shop.")
            .defaultAdvisors(MessageChatMemoryAdvisor.builder(memory).build())
            .build();
  }

  @Tool(name = "get_order", description = "Look up an order")
  String getOrder(String order_id) {
    return order_id + (order_id.equals("A-1001") ? ": shipped" : ": packing");
  }

  @Tool(name = "check_stock", description = "Say whether an item is in stock")
  String checkStock(String item) {
    throw new IllegalStateException("the warehouse is offline");
  }

  @Tool(name = "ask_expert", description = "Ask about returns")
  String askExpert(String question) {
    return expert.prompt(question).call().content();
  }

  String ask(Story.Turn turn) {
    var request = support.prompt(turn.prompt()).tools(this);
    request.advisors(a -> a.param(ChatMemory.CONVERSATION_ID, turn.session())); // docs
    return turn.name().equals("stream")
        ? request.stream().content().collect(Collectors.joining()).block()
        : request.call().content();
  }

  public static void main(String[] args) throws Exception {
    var model = "--spring.ai.openai.chat.model=gpt-5-mini";
    var url = "--spring.ai.openai.base-url=" + Story.MODEL_URL + "/v1";
    try (var application = SpringApplication.run(Agent.class, model, url, "--spring.main.web-application-type=none")) {
      Story.play(application.getBean(Agent.class)::ask);
    }
    System.exit(0); // The HTTP client's idle threads would hold the JVM for a minute.
  }
}
