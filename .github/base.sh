# Sets `base`: where the audited change starts, and where trusted files are read. audit.sh sources this.

commit() {
  git -C "$repo" rev-parse --verify --quiet --end-of-options "$1^{commit}"
}

holds() {
  git -C "$repo" merge-base --is-ancestor --end-of-options "$2" "$1" 2>/dev/null
}

# The commit of the pull request's `head` or `base`. Nothing on any other event.
pull_request() {
  [[ -f ${GITHUB_EVENT_PATH:-} ]] || return 0
  "$BIN/python" -I -c 'import json, sys
print((json.load(sys.stdin.buffer).get("pull_request") or {}).get(sys.argv[1], {}).get("sha", ""))' "$1" <"$GITHUB_EVENT_PATH"
}

# Under pull_request_target, the default checkout is the base branch, in which nothing has changed.
is_checked_out() {
  local head=$1 base=$2
  if [[ -n $head ]]; then
    holds HEAD "$head"
  elif [[ $GITHUB_EVENT_NAME == pull_request_target ]]; then
    ! holds "$base" HEAD && [[ $(commit HEAD) != "${GITHUB_SHA:-}" ]]
  fi
}

# Whether HEAD is GitHub's trial merge of `head`. A pull request's own last commit can be a merge too.
is_trial_merge() {
  local merged
  merged=$(commit HEAD^2) || return 1
  if [[ -n $1 ]]; then
    [[ $merged == "$1" ]]
  else
    [[ -z $(git -C "$repo" for-each-ref --contains HEAD refs/heads refs/remotes/origin) ]]
  fi
}

# The event's base is where the branch stood when the pull request last changed, and it may have moved on since.
# Whatever it gained is not the pull request's work.
current_base() {
  local base=$1 head=$2 tip
  if is_trial_merge "$head"; then
    tip=$(commit HEAD^1)
  elif ! tip=$(commit "refs/remotes/origin/${GITHUB_BASE_REF:-}") || holds "$tip" HEAD; then
    tip=$base
  fi
  if holds "$tip" "$base"; then echo "$tip"; else echo "$base"; fi
}

head=$(pull_request head)
event_base=$(pull_request base)
no_history="The base commit is not in the checkout. Run actions/checkout first, with fetch-depth: 0."

if [[ -n $INPUT_BASE ]]; then
  base=$(commit "$INPUT_BASE") || fail "$no_history"
  if [[ ${GITHUB_EVENT_NAME:-} == pull_request* ]]; then
    is_checked_out "$head" "$base" || fail "The checkout does not hold the pull request. Give actions/checkout \
fetch-depth: 0 and, as its ref, github.event.pull_request.head.sha."
    if [[ $base == "${event_base:-$base}" ]]; then base=$(current_base "$base" "$head"); fi
  fi
elif [[ -n $INPUT_BASELINE$INPUT_CONTEXT$INPUT_LANES_FILE ]]; then
  base=$(commit "${event_base:-HEAD}") || fail "$no_history"
fi
