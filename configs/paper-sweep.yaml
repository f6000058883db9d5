# Figure 1 of the ML-SOM paper. It varies one setting at a time; the ranges are ours.
datasets: [flags.yaml, emotions.yaml, cal500.yaml, yeast.yaml, genbase.yaml]
method: ml-som
classifier: {neighbors: 4, threshold: 0.4}  # for a data set that has no config of its own
sweep:
  mode: one-at-a-time
  recommend: false
  values:
    classifier.threshold: [0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9]
    som.radius: [0.5, 1.0, 1.5, 2.0, 3.0]
    som.learning_rate: [0.01, 0.04, 0.05, 0.1, 0.3]
    classifier.neighbors: [0, 4, 8]
    method: [som-mll]
