import json
import subprocess
import sys
from pathlib import Path

SCRIPT = Path(__file__).parents[3] / "benchmarks" / "evaluate.py"


def label(line, cwe, is_vulnerable=True):
    return {
        "is_vulnerable": is_vulnerable,
        "file": "app.py",
        "acceptable_cwes": [cwe],
        "location": {"start_line": line},
    }


def test_the_evaluation_scores_an_offline_audit_against_the_labels(make_repo, tmp_path):
    code = 'def total(): return eval(request.args["sum"])\n' + "\n" * 30 + "def serve(): app.run(debug=True)\n"
    repos = make_repo({"shop/app.py": code})
    labels = [label(1, "CWE-94"), label(1, "CWE-89"), label(2, "CWE-489"), label(32, "CWE-489", is_vulnerable=False)]
    folder = make_repo({"shop.json": json.dumps({"findings": labels})}, "labels")

    printed = subprocess.check_output([sys.executable, SCRIPT, folder, repos, "--out", tmp_path / "runs"], text=True)

    assert printed.splitlines()[2].split()[:8] == ["all", "3", "2", "1", "0.33", "0.50", "0.36", "0.00"]
