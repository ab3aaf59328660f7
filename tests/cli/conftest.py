from tests.cli.harness import serve

__all__ = ["serve"]
