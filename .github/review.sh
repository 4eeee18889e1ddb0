#!/usr/bin/env bash
# The review step of action.yml. The gate does not depend on it: a fork's token, for one, may not post.
set -euo pipefail

case $INPUT_REVIEW in
  [Tt][Rr][Uu][Ee]) ;;
  [Ff][Aa][Ll][Ss][Ee] | "") exit 0 ;;
  *) echo "error: The input review must be true or false." >&2 && exit 2 ;;
esac

# The audit has already said why, if it could not start.
[[ -f $FOLDER/report.json ]] || exit 0
cd "$FOLDER"
"$BIN/laneaudit" review report.json --pull "$PULL" ||
  echo "::warning title=laneaudit::No review was posted; the log says why. The findings are in the job summary."
