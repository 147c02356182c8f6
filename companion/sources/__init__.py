"""Where replies come from: recordings, the local model, another server, or a script."""
