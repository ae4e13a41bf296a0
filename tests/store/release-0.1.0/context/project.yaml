# The team's ctx-ls settings. Commit this file.
version: 1

privacy:
  # full, redacted, minimal or local_only. Each person may choose a stricter mode.
  mode: redacted
  # Regular expressions to redact, besides the built-in rules.
  patterns: []
  # Files that get no findings and no hashes, besides .env, keys and the like.
  sensitive_paths: []

findings:
  # Files that are never checked.
  exclude: []
