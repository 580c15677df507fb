"""Running a model on pictures: the one path for the command line, HTTP, MLflow and scoring."""
