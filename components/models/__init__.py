"""Networks and the dark channel prior. Importing this package does not import PyTorch."""
