# K-FLANN on iris, under the protocol of the K-FLANN paper (doi 10.5815/ijitcs.2012.10.03).
dataset: iris
kflann: {clusters: 3, vigilance: 1.0, tuning: bisect, order: file, outliers: keep}
search: {mode: exhaustive, criterion: error, exact_clusters: false, screen: false}
