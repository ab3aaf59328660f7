"""Everything that talks to a model. Importing this package loads no provider."""
