import agentcol

tracer = agentcol.Tracer(agent="support", attributes={"version": 7})


def answer() -> None:
    with tracer.run("Where is A-1?", attributes={"task": "track"}) as run:
        with agentcol.step("llm_call", model="gpt-4o") as call:
            call["usage"] = {"prompt_tokens": 90, "completion_tokens": 10}
        agentcol.set_attributes({"tier": "gold"})
        agentcol.label("score", 0.5)
        run.output = "Shipped."
    tracer.label(run.id, "outcome", "good", note="The customer said so.")


if __name__ == "__main__":
    answer()
