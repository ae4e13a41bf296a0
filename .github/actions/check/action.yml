name: ctx check
description: Blocks a change that adds a blocker, and tells its reviewers what it does and undoes.

inputs:
  base:
    description: The branch, tag or commit to compare with. By default it follows from the event.
    default: ""
  working-directory:
    description: The project's folder, if it is not the top of the checkout.
    default: .
  trust:
    description: With true, the project's own tools run too, and so does any code that the change puts in them.
    default: "false"
  comment:
    description: With false, no comment is written.
    default: "true"
  comment-author:
    description: The login of the GitHub App whose token is given, such as my-app[bot].
    default: github-actions[bot]
  token:
    description: Fetches the history and writes the comment.
    default: ${{ github.token }}
  python:
    description: The Python, 3.11 to 3.14, that runs ctx-ls.
    default: python3

outputs:
  status:
    description: 0 if the change passed, 1 if it adds a blocker, and 2 if it could not be checked.
    value: ${{ steps.check.outputs.status }}

# Values reach the scripts only through the environment, and the token never reaches the step that runs checkers.
runs:
  using: composite
  steps:
    - name: Install ctx-ls
      id: install
      shell: bash
      env:
        PYTHON: ${{ inputs.python }}
      run: bash "$GITHUB_ACTION_PATH/install.sh"

    - name: Fetch the history
      id: history
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        BASE: ${{ inputs.base }}
        TOKEN: ${{ inputs.token }}
      run: '"$RUNNER_TEMP/ctx-ls/bin/python" -E "$GITHUB_ACTION_PATH/history.py"'

    - name: Check and review
      id: check
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        BASE: ${{ steps.history.outputs.base }}
        TRUST: ${{ inputs.trust }}
      run: '"$RUNNER_TEMP/ctx-ls/bin/python" -E "$GITHUB_ACTION_PATH/check.py"'

    - name: Comment
      shell: bash
      env:
        COMMENT: ${{ inputs.comment }}
        AUTHOR: ${{ inputs.comment-author }}
        FOLDER: ${{ inputs.working-directory }}
        TOKEN: ${{ inputs.token }}
      run: '"$RUNNER_TEMP/ctx-ls/bin/python" -E "$GITHUB_ACTION_PATH/comment.py"'

    - name: Pass or fail
      shell: bash
      env:
        STATUS: ${{ steps.check.outputs.status }}
      run: exit "${STATUS:-2}"
