def test_a_forked_child_sends_its_own_runs(collector):
    collector.python("""
        import os, sys, warnings
        import agentcol

        warnings.simplefilter("ignore", DeprecationWarning)  # Python's, of a fork with threads.
        tracer = agentcol.Tracer()
        child = os.fork()
        with tracer.run(run_id="parent" if child else "child"):
            pass
        if child:
            os.wait()
    """)
    assert sorted((run["run_id"], run["status"]) for run in collector.json("runs")) == [
        ("child", "completed"),
        ("parent", "completed"),
    ]


def test_later_attributes_and_labels_hold(collector):
    collector.python("""
        import agentcol

        tracer = agentcol.Tracer(attributes={"stage": "tracer", "tier": "free"})
        with tracer.run(attributes={"stage": "start", "tier": "gold"}) as run:
            agentcol.label("outcome", "good")
            agentcol.set_attributes({"stage": "end", "paid": True})
        tracer.label(run.id, "outcome", "bad")
    """)
    [run] = collector.json("runs")
    assert (run["attributes"], run["labels"]) == ({"stage": "end", "tier": "gold", "paid": "true"}, {"outcome": "bad"})
