# ML-SOM on genbase, with the settings of Saini, Saha and Bhattacharyya (PReMI 2019).
dataset: genbase
method: ml-som
split: {test_size: 0.3, runs: 10, seed: 0}
scale: minmax
som: {rows: 5, columns: 5, topology: rectangular, epochs: 100, learning_rate: 0.04, radius: 1.0}
classifier: {neighbors: 4, threshold: 0.3}
