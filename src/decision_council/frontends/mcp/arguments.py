"""Arguments that several tools share. Their descriptions are what a client's model reads."""

from typing import Annotated

from pydantic import Field

from decision_council import reports
from decision_council.protocol.base import Depth, Switch

LONGEST_WAIT = 40.0

Question = Annotated[str, Field(description="The decision in the user's own words, with every figure.")]
Run = Annotated[str, Field(description="A run's id, a unique start of it, or `last`.")]
Size = Annotated[Depth | None, Field(description="3, 5 or 7 seats. Default: standard.")]
Files = Annotated[
    tuple[str, ...],
    Field(description="Absolute paths of files or folders, within your roots or the working folder."),
]
Options = Annotated[tuple[str, ...], Field(description="The options, if the user named some.")]
Seats = Annotated[tuple[str, ...], Field(description="Lenses to seat in place of the usual panel.")]
Models = Annotated[tuple[str, ...], Field(description="provider:name. Only if the user asks for a model.")]
Workbench = Annotated[Switch | None, Field(description="Whether the seats compute. Default: auto.")]
Save = Annotated[tuple[reports.Kind, ...], Field(description="Files to write in `out`.")]
Out = Annotated[str | None, Field(description="An absolute path of a folder. Alone, it saves the verdict.")]
Private = Annotated[bool, Field(description="Put the raw question and the user's notes in saved files.")]
CanAsk = Annotated[bool, Field(description="Whether a user is there to answer one clarifying question.")]
Values = Annotated[
    dict[str, float | str] | None, Field(description="By the names in `model.inputs`. 15% is 0.15, or '15%'.")
]
Wait = Annotated[
    float, Field(ge=0, description=f"Seconds to wait for the verdict, {LONGEST_WAIT:.0f} at most.")
]
