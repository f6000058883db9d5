from mlsom_cli.report.blocks import Table
from mlsom_cli.report.render.export import latex, markdown

TABLE = Table("F1", ["set", "a_b"], [["<b>|50%\\", "0.5 ± 0.1"]], strong={(0, 1)})


def test_markdown_keeps_text_as_text():
    assert markdown(TABLE).splitlines()[2:] == [
        r"| set | a\_b |",
        "| :-- | --: |",
        r"| \<b>\|50%\\ | **0.5 ± 0.1** |",
    ]


def test_latex_keeps_text_as_text():
    row = r"\textless{}b\textgreater{}\textbar{}50\%\textbackslash{} & \textbf{0.5 $\pm$ 0.1} \\"
    assert row in latex(TABLE).splitlines()
