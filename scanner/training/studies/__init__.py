"""The papers' experiments. Each module has `run(setup, progress)`, which gives its findings."""
