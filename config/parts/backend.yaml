# Part of every configuration that sends to a backend as well as to SQLite.
# What extends it defines an exporter, and lists that in traces/backends.

extends: [builtin:default, builtin:parts/queue]

connectors:
  # Keeps a backend's full queue from refusing what SQLite and the others can take.
  best_effort:

extensions:
  file_storage:
    # Set a damaged queue aside rather than fail to start: SQLite has the data.
    recreate: true

  # Keeps a batch queued until the backend takes it, and sets aside on disk what it never will.
  keep_queued:

service:
  extensions: [http_guard, agent_ui, doctor, file_storage, keep_queued]
  pipelines:
    traces:
      exporters: [sqlite, agent_metrics, best_effort]
    traces/backends:
      receivers: [best_effort]
