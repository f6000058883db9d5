"""Past a limit, a command is refused before it can use up the memory or the time."""

import resource
import zipfile

import pytest

ALIASES = "\n".join(["a0: &a0 [x]", *(f"a{n + 1}: &a{n + 1} [{f'*a{n},' * 9}]" for n in range(15))])
MANY = list(range(1, 1001))


def capped():
    resource.setrlimit(resource.RLIMIT_AS, (2**30, 2**30))
    resource.setrlimit(resource.RLIMIT_CPU, (20, 20))


def refusal(start, command):
    process = start(command, preexec_fn=capped)
    errors = process.communicate()[1]
    assert process.returncode == 2, errors
    return errors


@pytest.mark.parametrize(
    ("command", "config", "message"),
    [
        ("train", "som: {rows: 1000, columns: 1000}", "neurons"),
        ("train", "som: {rows: 400, columns: 400, epochs: 100000}", "epochs"),
        ("train", "som: {epochs: 1000000000}", "at most 100,000"),
        ("train", "{method: som-ensemble, ensemble: {maps: 1000000000}}", "ensemble.maps"),
        ("compare --method paper", "som: {rows: 1000, columns: 1000}", "neurons"),
        ("train", ALIASES, "aliases"),
        (
            "sweep",
            f"sweep: {{mode: grid, values: {{som.rows: {MANY}, som.epochs: {MANY}}}}}",
            "points",
        ),
    ],
    ids=lambda value: value[:24],
)
def test_settings(start, tmp_path, command, config, message):
    (tmp_path / "huge.yaml").write_text(config)
    assert message in refusal(start, f"mlsom {command} --dataset emotions --config huge.yaml")


def test_a_method_that_would_take_days(start, tmp_path):
    rows = (f"{row % 1009},{row % 2}" for row in range(4_000_000))
    (tmp_path / "tall.csv").write_text("\n".join(["x,label", *rows]))
    command = "mlsom compare --dataset tall.csv --labels label --method all --set split.runs=1"
    assert "One fit of svm-br" in refusal(start, command)


def test_a_model_that_unzips_to_gigabytes(start, tmp_path):
    with zipfile.ZipFile(tmp_path / "model.npz", "w") as archive:
        archive.writestr("header.npy", b"")
        archive.writestr("array0.npy", b"")
        archive.getinfo("array0.npy").file_size = 3 * 2**30
    assert "unzips to more" in refusal(start, "mlsom predict model.npz rows.csv")
