"""Files on their way to a run. A client holds a file's text, and a handle to its tables and pictures."""

import asyncio
from collections.abc import Sequence
from typing import Annotated, Any

from fastapi import APIRouter, Query, Request

from decision_council.engine.journal import uploads
from decision_council.frontends.web import bodies
from decision_council.frontends.web.scope import Owner, Run, TheService
from decision_council.inputs import files, intake
from decision_council.inputs.files.readers import with_stand_ins
from decision_council.protocol.base import Attachment
from decision_council.service import reading
from decision_council.service.core import Service

routes = APIRouter()
_FILE = {
    "required": True,
    "content": {"application/octet-stream": {"schema": {"type": "string", "format": "binary"}}},
}


def _document(service: Service, owner: str, file: Attachment, run: str | None = None) -> bodies.Document:
    return bodies.Document(
        name=file.name,
        text=file.text,
        note=file.note,
        handle=uploads.keep(service.engine.journal, owner, file, run),
        tables={table.name: table.rows for table in file.tables},
        pictures=[picture.name for picture in file.pictures],
    )


def attachments(
    service: Service, owner: str, documents: Sequence[bodies.Document], *, whole: bool
) -> list[Attachment]:
    """An estimate does not need them `whole`, with the bytes of their tables and pictures."""
    found = []
    for document in documents:
        file = intake.text_attachment(document.name, document.text, document.note)
        if document.handle:
            file = uploads.restore(service.engine.journal, owner, document.handle, file, whole=whole)
        elif service.settings().stand_ins:
            file = with_stand_ins(file)
        found.append(file)
    return found


def hand_over(service: Service, owner: str, documents: Sequence[bodies.Document], run: str) -> None:
    if handles := [document.handle for document in documents if document.handle]:
        uploads.hand_over(service.engine.journal, owner, handles, run)


@routes.post("/attachments", openapi_extra={"requestBody": _FILE})
async def read_file(
    name: Annotated[str, Query(max_length=500)], request: Request, service: TheService, owner: Owner
) -> bodies.Document:
    """Turns a file, sent as the body, into an item for `attachments`. Tables and pictures are kept for a day."""
    data, settings = await request.body(), service.settings()

    def read() -> bodies.Document:
        file = files.read_upload(
            name, data, limit=settings.max_attachment_chars, stand_ins=settings.stand_ins
        )
        files.check_total([file], settings.max_attachment_chars)
        return _document(service, owner, file)

    return await asyncio.to_thread(read)


@routes.post("/attachments/query")
def query_tables(body: bodies.TableQuery, service: TheService, owner: Owner) -> list[dict[str, Any]]:
    """Runs one SQL query on uploaded tables, as a seat's script would. No model is called."""
    return reading.query(attachments(service, owner, body.attachments, whole=True), body.sql)


@routes.post("/attachments/discard", status_code=204)
def discard_files(body: bodies.Handles, service: TheService) -> None:
    """Ends these handles now. A run that has their files keeps them."""
    uploads.discard(service.engine.journal, body.handles)


@routes.post("/runs/{run}/question")
def copy_question(run: Run, service: TheService, owner: Owner) -> bodies.Question:
    """The run's question, options and files, to edit and ask again. Nothing is sent to a model."""
    spec = service.engine.record(run).spec
    return bodies.Question.model_construct(
        question=spec.question,
        options=list(spec.options),
        depth=spec.depth,
        attachments=[_document(service, owner, file, run) for file in spec.attachments],
    )
