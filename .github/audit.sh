#!/usr/bin/env bash
# The audit step of action.yml. It hands the exit code on as an output, so that the findings are published first.
set -euo pipefail

here=$(dirname -- "$(realpath -- "$0")")
source "$here/inputs.sh"
repo=$(realpath -- "$INPUT_PATH")
since=${INPUT_SINCE:+$(realpath --canonicalize-missing -- "$INPUT_SINCE")}
work=$(mktemp -d "$RUNNER_TEMP/laneaudit.XXXXXX")
cd "$work"
options=(--out="$work/run" --format=markdown)

option() {
  if [[ -n $2 ]]; then options+=("$1=$2"); fi
}

each_line() {
  while read -r line; do option "$1" "$line"; done <<<"$2"
}

# A pull request must not choose what is suppressed, or what the lanes are told.
from_base() {
  [[ -n $2 ]] || return 0
  git -C "$repo" cat-file blob "$base:${2#./}" >"$work/$1" 2>/dev/null && option "--$1" "$work/$1"
}

source "$here/base.sh"
option --diff "${INPUT_BASE:+$base}"
from_base baseline "$INPUT_BASELINE" || echo "The base commit has no baseline yet, so nothing is suppressed." >&2
from_base context "$INPUT_CONTEXT" || fail "The context file is not in the base commit. Merge it first."
from_base lanes-file "$INPUT_LANES_FILE" || fail "The lanes file is not in the base commit. Merge it first."
if [[ -n $since ]]; then
  # A report says which code needs no reading, so the audited code must not be able to supply it.
  [[ $since != "$(git -C "$repo" rev-parse --show-toplevel)"/* ]] || fail "Keep the input since outside the checkout."
  [[ -z $INPUT_BASE ]] || fail "The input since is for audits of everything. Leave it out for pull requests."
  if [[ -f $since ]]; then option --since "$since"; else echo "There is no report to carry yet." >&2; fi
fi
option --tier "$INPUT_TIER"
option --model "$INPUT_MODEL"
option --max-usd "$INPUT_MAX_USD"
option --min-coverage "${INPUT_MIN_COVERAGE:-}"
option --fail-on "$INPUT_FAIL_ON"
each_line --include "$INPUT_INCLUDE"
each_line --exclude "$INPUT_EXCLUDE"
offline=$(switch offline "$INPUT_OFFLINE")
fix=$(switch fix "${INPUT_FIX:-}")
show=$(switch show-findings "${INPUT_SHOW_FINDINGS:-true}")
if $offline; then options+=(--offline); fi

code=0
"$BIN/laneaudit" audit "$repo" "${options[@]}" >summary.md || code=$?
if [[ ! -s summary.md ]]; then
  echo "**Nothing was audited.** laneaudit stopped with exit code $code; the log says why." >summary.md
elif ! $show; then
  echo "The audit ended with exit code $code. Its findings are not shown here, where the public could read them." \
    "Set \`upload-sarif\` to send them to code scanning, or \`show-findings\` to show them." >summary.md
fi
cat summary.md >>"$GITHUB_STEP_SUMMARY"
if [[ -n $since && -f run/report.json ]]; then install -D --mode=600 run/report.json "$since"; fi

# Exit code 1 does not say whether the audit is complete.
complete=false
if ((code <= 1)); then
  complete=$("$BIN/python" -I -c 'import json, sys; print(json.dumps(json.load(sys.stdin)["complete"]))' <run/report.json)
fi

# A report's paths start at the audited folder, and those of code scanning at the repository's root.
prefix=$(git -C "$repo" rev-parse --show-prefix)
if [[ $complete == true ]]; then
  "$BIN/python" -I "$here/reroot.py" "$prefix" <run/report.sarif >upload.sarif
  # The gate and the upload do not depend on the patches. No command is allowed: this process holds the key.
  if $fix; then
    if "$BIN/laneaudit" fix run >/dev/null; then
      "$BIN/python" -I "$here/reroot.py" "$prefix" <run/report.sarif >upload.sarif
    else
      echo "::warning title=laneaudit::Not every patch was written; the log says why."
    fi
  fi
fi
printf '%s\n' "exit-code=$code" "complete=$complete" "folder=$work/run" "sarif=$work/upload.sarif" "prefix=$prefix" \
  "root=$(git -C "$repo" rev-parse --show-toplevel)" >>"$GITHUB_OUTPUT"
