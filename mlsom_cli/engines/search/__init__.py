"""The search for the features that K-FLANN clusters best.

`problem` prepares the rows, with the help of `screening`. `scoring` judges subsets by the
`criteria`. `exhaustive`, `stepwise` and `genetic` choose which to score, a `tally` keeps what
matters of the scores, and `selection` ends with one subset. `fitting` trains its network.
"""
