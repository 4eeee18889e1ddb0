#!/usr/bin/env bash
# The review step of action.yml. The gate does not depend on it: a fork's token, for one, may not post.
set -euo pipefail

source "$(dirname -- "$(realpath -- "$0")")/inputs.sh"
review=$(switch review "$INPUT_REVIEW")
$review || exit 0

# The audit has already said why, if it could not start.
[[ -f $FOLDER/report.json ]] || exit 0
cd "$FOLDER"
"$BIN/laneaudit" review report.json --pull "$PULL" ||
  echo "::warning title=laneaudit::No review was posted; the log says why. The findings are in the job summary."
