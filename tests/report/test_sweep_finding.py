import pandas as pd
import pytest

from mlsom_cli.experiments.mlsom.facts import DataFacts, SweepFacts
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
    base = pd.DataFrame([{"varied": "base", "dataset": "songs", "method": "ml-som", "f1": 0.5}])
    runs = base.assign(twins=0, test_rows=3)
    tables = {"summary": base, "runs": runs, "recommended": pd.DataFrame([chosen])}
    data = DataFacts("songs", False, 10, 2, 2, 1, None, 0.3, (3, 3), False, False, 0)
    facts = SweepFacts([data], "one-at-a-time", [], [])
    assert ("did not pay" in summarize_sweep(Result("sweep", tables, facts)).finding) != paid
