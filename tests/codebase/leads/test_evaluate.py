import json
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[3]


def label(line, cwe, is_vulnerable=True):
    return {
        "is_vulnerable": is_vulnerable,
        "file": "app.py",
        "acceptable_cwes": [cwe],
        "location": {"start_line": line},
    }


def test_the_evaluation_scores_an_offline_audit_against_the_labels(make_repo, tmp_path):
    code = 'def total(): return eval(request.args["sum"])\n' + "\n" * 30 + "def serve(): app.run(debug=True)\n"
    labels = [label(1, "CWE-94"), label(1, "CWE-89"), label(2, "CWE-489"), label(32, "CWE-489", is_vulnerable=False)]
    folder = make_repo({"shop.json": json.dumps({"findings": labels}), "shop/app.py": code})
    command = [sys.executable, "-m", "benchmarks.quality", "realvuln", tmp_path / "work", folder]

    printed = subprocess.check_output(command, cwd=ROOT, text=True)

    assert printed.splitlines()[-1] == "| All | 3 | 2 | 1 | 0.33 | 0.50 | 0.36 | $0.00 |"
