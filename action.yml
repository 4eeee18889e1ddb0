name: laneaudit
description: Audit a pull request or a whole repository for security flaws with Claude, under a dollar cap.
branding:
  icon: shield
  color: blue

inputs:
  anthropic-api-key:
    description: The key for the Anthropic API. Not needed with `offline`.
  offline:
    description: Match rules in place of a model, at no cost.
    default: "false"
  tier:
    description: quick, standard or deep.
    default: standard
  model:
    description: One model for every role, in place of the tier's.
  max-usd:
    description: The cap that the bill never passes. By default, the tier's.
  min-coverage:
    description: The percentage of the scope that must be read for the audit to be complete. By default, all of it.
  fail-on:
    description: Fail on a finding this severe or worse. Leave it empty to fail only on an incomplete audit.
    default: high
  base:
    description: Audit what changed since this commit, and take trusted files from it. Empty audits everything.
    default: ${{ github.event.pull_request.base.sha || github.event.merge_group.base_sha }}
  include:
    description: Globs of the only files to audit, one a line.
  exclude:
    description: Globs of files to leave out, one a line.
  baseline:
    description: The path of a baseline, read from `base`.
  since:
    description: A file outside the checkout. The audit carries the report in it, if there is one, and leaves its own there.
  context:
    description: The path of your trusted notes, read from `base`.
  lanes-file:
    description: The path of a lanes file, read from `base`.
  path:
    description: Where the repository is checked out, or the folder in it to audit.
    default: .
  fix:
    description: Write a patch for each finding, for the review to suggest. No code is run, so they are untested.
    default: "false"
  review:
    description: Post new findings as one review of the pull request. Needs the `pull-requests` write permission.
    default: "true"
  github-token:
    description: The token that posts the review.
    default: ${{ github.token }}
  show-findings:
    description: Put the findings in the job's summary. By default, not in a public repository outside a pull request.
    default: ${{ github.event.repository.private || github.event.pull_request != null }}
  upload-sarif:
    description: Send a complete audit's findings to code scanning. Needs the `security-events` write permission.
    default: "false"

outputs:
  exit-code:
    description: The exit code of `laneaudit audit`.
    value: ${{ steps.audit.outputs.exit-code }}
  complete:
    description: Whether the audit is complete, as true or false.
    value: ${{ steps.audit.outputs.complete }}
  folder:
    description: The run's folder, with its reports.
    value: ${{ steps.audit.outputs.folder }}

runs:
  using: composite
  steps:
    - id: python
      uses: actions/setup-python@v6
      with:
        python-version: "3.13"
        update-environment: false

    # -I keeps the working folder, which is the audited checkout, off Python's path.
    - id: install
      name: Install laneaudit
      shell: bash
      env:
        PYTHON: ${{ steps.python.outputs.python-path }}
      run: |
        venv=$(mktemp -d "$RUNNER_TEMP/laneaudit-venv.XXXXXX")
        cd "$venv"
        "$PYTHON" -I -m venv .
        bin/python -I -m pip install --quiet --disable-pip-version-check \
          --constraint "$GITHUB_ACTION_PATH/constraints.txt" "$GITHUB_ACTION_PATH"
        echo "bin=$venv/bin" >>"$GITHUB_OUTPUT"

    - id: audit
      name: Audit
      shell: bash
      env:
        BIN: ${{ steps.install.outputs.bin }}
        ANTHROPIC_API_KEY: ${{ inputs.anthropic-api-key }}
        INPUT_OFFLINE: ${{ inputs.offline }}
        INPUT_TIER: ${{ inputs.tier }}
        INPUT_MODEL: ${{ inputs.model }}
        INPUT_MAX_USD: ${{ inputs.max-usd }}
        INPUT_FIX: ${{ inputs.fix }}
        INPUT_SHOW_FINDINGS: ${{ inputs.show-findings }}
        INPUT_MIN_COVERAGE: ${{ inputs.min-coverage }}
        INPUT_FAIL_ON: ${{ inputs.fail-on }}
        INPUT_BASE: ${{ inputs.base }}
        INPUT_INCLUDE: ${{ inputs.include }}
        INPUT_EXCLUDE: ${{ inputs.exclude }}
        INPUT_BASELINE: ${{ inputs.baseline }}
        INPUT_SINCE: ${{ inputs.since }}
        INPUT_CONTEXT: ${{ inputs.context }}
        INPUT_LANES_FILE: ${{ inputs.lanes-file }}
        INPUT_PATH: ${{ inputs.path }}
      run: bash "$GITHUB_ACTION_PATH/.github/audit.sh"

    # A step of its own, so that the audit never has the token.
    - name: Review
      if: github.event.pull_request
      shell: bash
      env:
        BIN: ${{ steps.install.outputs.bin }}
        FOLDER: ${{ steps.audit.outputs.folder }}
        PULL: ${{ github.event.pull_request.number }}
        GITHUB_TOKEN: ${{ inputs.github-token }}
        INPUT_REVIEW: ${{ inputs.review }}
      run: bash "$GITHUB_ACTION_PATH/.github/review.sh"

    # Code scanning closes every alert that an upload lacks. So a partial audit is never sent,
    # and the audit of a diff or of one folder is kept apart from that of the whole repository.
    - if: inputs.upload-sarif == 'true' && steps.audit.outputs.complete == 'true'
      uses: github/codeql-action/upload-sarif@v4
      with:
        sarif_file: ${{ steps.audit.outputs.sarif }}
        checkout_path: ${{ steps.audit.outputs.root }}
        category: ${{ inputs.base && 'laneaudit-diff' || 'laneaudit' }}/${{ steps.audit.outputs.prefix }}

    - name: Pass or fail
      shell: bash
      env:
        EXIT_CODE: ${{ steps.audit.outputs.exit-code }}
      run: exit "$EXIT_CODE"
