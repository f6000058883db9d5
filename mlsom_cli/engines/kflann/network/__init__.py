"""K-FLANN, on many subsets of the features at once.

`scaling` puts the rows on a grid of integers and `table` lays them out. `lockstep` then runs the
paper's steps for a `batch` of subsets: `tuning` finds each one's tolerance, `matching` tests rows
against nodes, and `epoch` picks the winners and moves the nodes. `model` keeps one result.
"""
