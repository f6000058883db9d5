import pandas as pd
import pytest

from mlsom_cli.experiments.mlsom.facts import SweepFacts
from mlsom_cli.report.mlsom.sweep import summarize_sweep
from mlsom_cli.storage.results import Result


@pytest.mark.parametrize(
    ("measure", "tuned", "paid"),
    [
        ("f1", 0.6, True),
        ("f1", 0.4, False),
        ("hamming_loss", 0.4, True),
        ("hamming_loss", 0.6, False),
    ],
)
def test_the_finding_says_when_tuning_did_not_pay(measure, tuned, paid):
    chosen = {"dataset": "songs", "setting": "som.rows=8", "measure": measure}
    chosen |= {"test_score_when_each_run_chooses": tuned, "test_score_of_base": 0.5}
    nothing = pd.DataFrame({"varied": []})
    tables = {"summary": nothing, "runs": nothing, "recommended": pd.DataFrame([chosen])}
    facts = SweepFacts([], "one-at-a-time", [], [])
    assert ("did not pay" in summarize_sweep(Result("sweep", tables, facts)).finding) != paid
