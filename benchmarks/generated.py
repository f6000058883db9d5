"""Generated tables for the benchmarks of whole commands."""

import numpy as np

CHUNK_ROWS = 50_000


def write_table(path, rows, features, labels=0):
    """A CSV of three clusters, which ends with `labels` 0/1 columns, or else with a class."""
    random = np.random.default_rng(0)
    centres = random.normal(size=(3, features)) * 3 * (np.arange(features) % 2 == 0)
    directions = random.normal(size=(features, labels))
    targets = [f"label{at}" for at in range(labels)] or ["class"]
    with path.open("w") as file:
        print(*(f"f{at}" for at in range(features)), *targets, sep=",", file=file)
        for start in range(0, rows, CHUNK_ROWS):
            classes = random.integers(3, size=min(CHUNK_ROWS, rows - start))
            values = centres[classes] + random.normal(size=(len(classes), features))
            known = values @ directions > features**0.5 if labels else classes
            formats = ["%.4f"] * features + ["%d"] * len(targets)
            np.savetxt(file, np.column_stack([values, known]), formats, delimiter=",")
    return path
