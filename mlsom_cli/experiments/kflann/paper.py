"""The searches behind the tables of the K-FLANN paper, on its data sets or on others."""

from dataclasses import dataclass, field, replace

from mlsom_cli.config.kflann import KflannSettings, Mode, NetworkSettings, SearchSettings, Tuning
from mlsom_cli.data.dataset import Dataset
from mlsom_cli.experiments.kflann.facts import SelectFacts
from mlsom_cli.experiments.kflann.select import select
from mlsom_cli.experiments.runner.tasks import Runner
from mlsom_cli.storage.results import Result


@dataclass(frozen=True)
class Study:
    """One data set. Each search runs when a table first asks for it."""

    settings: KflannSettings
    dataset: Dataset
    runner: Runner
    is_the_papers: bool  # whether the published cells are about this data
    _results: dict[KflannSettings, Result[SelectFacts]] = field(default_factory=dict)

    def by_protocol(self, mode: Mode, tuning: Tuning | None = None) -> Result[SelectFacts]:
        """Under the config's own settings."""
        network = replace(self.settings.kflann, tuning=tuning or self.settings.kflann.tuning)
        return self._run(network, replace(self.settings.search, mode=mode, holdout=0))

    def by_default(self, mode: Mode) -> Result[SelectFacts]:
        network = NetworkSettings(clusters=self.settings.kflann.clusters)
        return self._run(network, SearchSettings(mode=mode, seed=self.settings.search.seed))

    def _run(self, network: NetworkSettings, search: SearchSettings) -> Result[SelectFacts]:
        settings = replace(self.settings, kflann=network, search=search)
        if settings not in self._results:
            self._results[settings] = select(settings, self.dataset, self.runner)
        return self._results[settings]
