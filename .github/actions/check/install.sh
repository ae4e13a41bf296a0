#!/usr/bin/env bash
# This installs ctx-ls from the action's own checkout, so that the two are of one version.
set -euo pipefail

# -I keeps Python from importing a `venv.py` or a `pip` that the change under review has added.
if ! "$PYTHON" -I -c 'import sys; sys.exit(sys.version_info < (3, 11))'; then
  echo "::error title=ctx-ls::ctx-ls needs Python 3.11 or later; run actions/setup-python first, or set the input python."
  exit 2
fi
"$PYTHON" -I -m venv "$RUNNER_TEMP/ctx-ls"
"$RUNNER_TEMP/ctx-ls/bin/python" -I -m pip install --quiet --disable-pip-version-check "$GITHUB_ACTION_PATH/../../.."
