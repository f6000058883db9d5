"""The clusters of rows without classes, and how many there are.

`consensus` runs K-FLANN on many resamples and finds what the runs agree on. `choice` reads the
number of clusters from that, and judges each number with the help of `centroids`.
"""
