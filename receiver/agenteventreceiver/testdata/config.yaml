defaults:
files_only:
  endpoint: ""
  files: ["logs/**/*.jsonl"]
  storage: file_storage
shared:
  endpoint: 0.0.0.0:4319
  auth:
    authenticator: bearertokenauth
  strict: true
open:
  endpoint: 0.0.0.0:4319
nothing:
  endpoint: ""
bad_glob:
  files: ["logs/[a"]
home:
  files: ["~/logs/*.jsonl"]
misspelt:
  file: [events.jsonl]
