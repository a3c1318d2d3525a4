logFormat: json
