import pytest

WORKFLOW = """
on: [issues, pull_request_target]
env:
  BRANCH: ${{ github.head_ref }}
  BODY: ${{ github.event.issue.body }}
jobs:
  greet:
    if: ${{ github.event.issue.title }}
    steps:
      - name: ${{ github.event.issue.title }}
        run: |
          echo "é ${{ github.sha }} $TITLE"
          echo "PR #1: ${{ github.event.issue.title }}"  # lead: workflow-injection
          # ${{ github.event.issue.body }} lead: workflow-injection
          echo ${{ env.BRANCH }}  # lead: workflow-injection
          echo ${{ env.BODY }}
        env:
          BODY: fixed
          TITLE: >-
            ${{ github.event.issue.title }}
      # - run: echo ${{ github.event.issue.title }}
      - uses: actions/github-script@v7
        with:
          script: |
            create({
              title: "${{ github.event.issue.title }}"  // lead: workflow-injection
            })
      - uses: shop/label@v1
        with:
          text: |
            ${{ github.event.issue.title }}
      - uses: shop/deploy@v1
        with:
          ref: ${{ github.event.pull_request.head.sha }}
      - uses: actions/checkout@v5
        with:
          ref: ${{ inputs.ref || env.BRANCH }}  # lead: untrusted-checkout
      - run: gh pr checkout "$NUMBER"  # lead: untrusted-checkout
"""
ACTION = """
runs:
  using: composite
  steps:
    - run: echo ${{ github.event.comment.body }}  # lead: workflow-injection
"""


def test_only_what_is_pasted_into_a_script_or_checked_out_is_a_lead(check_marks):
    check_marks({".github/workflows/ci.yml": WORKFLOW, "greet/action.yml": ACTION})


@pytest.mark.parametrize(
    ("expression", "pasted"),
    [
        ("inputs.title || github.event.issue.title", True),
        ("github.event_name == 'push' && 'main' || github.head_ref", True),
        ("format('{0}}}', github.event['issue']['Title'])", True),
        ("toJSON(github.event)", True),
        ("join(github.event.commits.*.message, ' ')", True),
        ("github.event.commits[0].author.name", True),
        ("contains(github.event.issue.title, 'bug')", False),
        ("github.head_ref == 'main'", False),
        ("!(github.head_ref)", False),
        ("github.head_ref && 'pull' || 'push'", False),
        ("'github.event.issue.title'", False),
        ("github.event.issue.number", False),
    ],
)
def test_an_expression_counts_if_an_outsiders_text_can_be_its_result(leads_in, expression, pasted):
    text = f"jobs:\n  a:\n    steps:\n      - run: |\n          echo ${{{{ {expression} }}}}\n"

    assert [lead.start_line for lead in leads_in({".github/workflows/ci.yml": text})] == [5] * pasted


@pytest.mark.parametrize("rest", ["\t- [", "x: " + "[" * 5000, "x: *missing"])
def test_a_workflow_that_cannot_be_read_is_named(leads_in, rest):
    [lead] = leads_in({".github/workflows/ci.yml": f"\non: pull_request_target\n{rest}"})

    assert (lead.rule, lead.start_line) == ("code/unscanned", 2)
