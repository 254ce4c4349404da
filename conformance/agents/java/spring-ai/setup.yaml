title: Spring AI
package: spring-ai
note: Spring AI puts no prompt or answer on its spans. `Tracing.java` adds them.
gaps:
  - lacks: [reasoning]
    why: Its spans have no attribute for them.
  - lacks: [cache]
    turns: [stream]
    why: It drops the count when it joins a stream's chunks.
  - lacks: [tool_failure]
    why: The exception's message is recorded as an ordinary result.
  - lacks: [pause]
    why: No span marks it, and the application resumes by running the tool itself, which makes a second run.
