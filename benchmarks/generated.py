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


def write_documents(path, rows, labels, length=60, vocabulary=100_000):
    """A CSV of texts and tags. Words follow Zipf's law, and each tag favours 50 of its own."""
    random = np.random.default_rng(0)
    letters = random.choice(list("abcdefghijklmnopqrstuvwxyz"), (vocabulary, 6))
    words = np.array(["".join(word) for word in letters], object)
    favoured = random.integers(200, 20_000, (labels, 50))
    with path.open("w") as file:
        print("id,text,tags", file=file)
        for start in range(0, rows, CHUNK_ROWS):
            count = min(CHUNK_ROWS, rows - start)
            tags = (labels * random.random((count, 2)) ** 2).astype(int)
            drawn = (vocabulary ** random.random((count, length))).astype(int) - 1
            own = favoured[tags.repeat(length // 2, axis=1), random.integers(50, size=drawn.shape)]
            texts = words[np.where(random.random(drawn.shape) < 0.08, own, drawn)]
            for at, (text, (one, other)) in enumerate(zip(texts, tags, strict=True), start):
                print(f"d{at},{' '.join(text)},tag{one};tag{other}", file=file)
    return path
