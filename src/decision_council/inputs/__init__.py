"""What a run starts from: settings, the question, files, the workspace and the web."""
