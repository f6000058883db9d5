"""The search for the features that K-FLANN clusters best.

`problem` prepares the rows, with the help of `screening`. `scoring` judges subsets by the
`criteria`. `exhaustive`, `stepwise` and `genetic` choose which to score, a `leaderboard` keeps
what matters of the scores, and `selection` runs them as `planning` decides, ending in a
`recommendation`. `fitting` trains one subset's network, and `held_out` tries it on new rows.
"""
