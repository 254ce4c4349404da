# Part of every configuration that queues data on disk.

extensions:
  # Holds the queues. Only redacted data reaches it.
  file_storage:
    directory: &queue ${env:AGENTCOL_QUEUE:-./agentcol-data}
    create_directory: true
    directory_permissions: "0700"
    # Give the disk space back after an outage.
    compaction:
      directory: *queue
      on_rebound: true
      cleanup_on_start: true
