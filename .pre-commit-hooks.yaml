- id: ctx-check
  name: ctx check
  description: Blocks a commit that adds a syntax error, an undefined name, a secret or a broken constraint.
  entry: ctx check --staged
  language: python
  pass_filenames: false
  always_run: true
  stages: [pre-commit]
