workerLostTimeout: 30s
startTimeout: 30s
gcInterval: 1s
logLevel: debug
logFormat: json
