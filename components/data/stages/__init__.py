"""The commands of `dvc.yaml`. Each writes one folder, with a manifest named after it."""
