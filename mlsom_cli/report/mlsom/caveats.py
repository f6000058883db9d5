"""What a method's F1 may owe to repeated rows, to the order in time, or to copies of a label."""

import math
from dataclasses import dataclass

import pandas as pd

from mlsom_cli.common.wording import listed, quoted
from mlsom_cli.experiments.mlsom.facts import DataFacts
from mlsom_cli.report.blocks import Text
from mlsom_cli.report.mlsom.phrases import MEASURE_TITLES, a_measure, runs_of, score
from mlsom_cli.storage.tables import Row

MANY_TWINS = 0.05  # of the test rows
CLEARLY = 0.03  # of F1
PROMISING = 0.1  # a gain that is worth more rows to confirm
ROW_SPREAD = 0.4  # the standard deviation of one row's F1, about as large as it gets


@dataclass(frozen=True)
class Caveats:
    """Of one line of the summary."""

    line: Row
    runs: pd.DataFrame
    data: DataFacts

    @property
    def rests_on_twins(self) -> bool:
        twinned, tested = self._twins()
        return twinned >= MANY_TWINS * tested

    @property
    def learns_beyond_twins(self) -> bool:
        """Whether on the other rows it beats the constant guess by two standard errors."""
        twinned, tested = self._twins()
        guess = self.data.constant_f1_without_twins or 0
        gain = self._score("_without_twins") - guess
        return bool(gain * math.sqrt(tested - twinned) > 2 * ROW_SPREAD)

    def details(self) -> list[Text]:
        """For among the tables, whether or not they matter."""
        line, (twinned, tested), texts = self.line, self._twins(), []
        if twinned:
            count = (
                f"On average {twinned:,.1f} of {line['dataset']}'s {tested:,.0f} test rows have a "
                "twin, with the very same features, among the training rows."
            )
            rest = self._score("_without_twins")
            without = f"Without them, the {self._title} of {line['method']} is {score(rest)}."
            texts.append(
                f"{count} {'No other row is left to score.' if math.isnan(rest) else without}"
            )
        if not math.isnan(latest := self._score("_on_latest_rows")):
            texts.append(
                f"The rows run by {quoted(self.data.dates)}. Trained on the earlier ones, "
                f"{line['method']} has {a_measure(self.data.row_measure)} of {score(latest)} on "
                "the latest."
            )
        return [*map(Text, texts)]

    def sentences(self) -> str:
        """Those that matter, to end a finding with."""
        data, text = self.data, ""
        if self.rests_on_twins:
            text += f" {self._without_twins()}"
        latest = self._score("_on_latest_rows")
        if latest < self._score("") - max(CLEARLY, 2 * self._score("_sd")):
            text += (
                f" On the latest rows by {quoted(data.dates)} the {self._title} is only "
                f"{score(latest)}, which is nearer to what new rows will get. --set split.by=time "
                "scores only those."
            )
        if data.copies:
            features, labels = zip(*data.copies, strict=True)
            text += (
                f" {listed(features)} {'copy the labels' if features[1:] else 'copies the label'} "
                f"{listed([*dict.fromkeys(labels)])}. Leave out with --ignore what new rows will "
                "not have."
            )
        return text

    def _without_twins(self) -> str:
        (twinned, tested), guess = self._twins(), self.data.constant_f1_without_twins
        text = f"{twinned / tested:.0%} of the test rows repeat a training row."
        if not math.isnan(rest := self._score("_without_twins")):
            text += f" Without them the {self._title} is {score(rest)}"
            text += "." if guess is None else f", against {score(guess)} for a constant guess."
        if self.learns_beyond_twins:
            return text
        if math.isnan(rest) or rest - (guess or 0) > PROMISING:
            return f"{text} Too few other rows are left to tell how it does on new ones."
        return f"{text} So as far as can be told, nothing is learnt beyond the repeated rows."

    @property
    def _title(self) -> str:
        return MEASURE_TITLES[self.data.row_measure]

    def _score(self, which: str) -> float:
        return float(self.line.get(self.data.row_measure + which, math.nan))

    def _twins(self) -> tuple[float, float]:
        """The mean number of them in a run, and of all test rows."""
        own = runs_of(self.line, self.runs)
        return float(own["twins"].mean()), float(own["test_rows"].mean())
