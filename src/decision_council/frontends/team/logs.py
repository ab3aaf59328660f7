"""Logs as lines of JSON that hold ids, never what anyone asked or answered."""

import json
import logging
import traceback
from datetime import UTC, datetime

log = logging.getLogger("decision_council.team")


def note(message: str, level: int = logging.INFO, **fields: object) -> None:
    log.log(level, message, extra={"facts": fields})


class JsonLines(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        # Other libraries quote addresses and values in a message's arguments and later lines.
        ours = record.name.startswith("decision_council")
        template = record.msg if isinstance(record.msg, str) else type(record.msg).__name__
        line: dict[str, object] = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            "logger": record.name,
            "message": record.getMessage() if ours else template.strip().partition("\n")[0],
            **getattr(record, "facts", {}),
        }
        if record.exc_info and (error := record.exc_info[1]):
            # Where it happened, and not its message, which may quote anything.
            frames = traceback.extract_tb(error.__traceback__)
            line |= {"error": type(error).__name__, "stack": [f"{at.filename}:{at.lineno}" for at in frames]}
        return json.dumps(line, default=str)


def observe() -> None:
    """Sends all of this process's logs to standard error."""
    handler = logging.StreamHandler()
    handler.setFormatter(JsonLines())
    logging.basicConfig(handlers=[handler], level=logging.WARNING, force=True)
    logging.getLogger("decision_council").setLevel(logging.INFO)
    logging.captureWarnings(True)
