"""Errors as `application/problem+json` (RFC 9457)."""

from collections.abc import Mapping
from http import HTTPStatus
from typing import Any

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from pydantic import BaseModel
from starlette.exceptions import HTTPException

from components.errors import UnhazeError, UsageError
from components.images import CorruptImage, ImageError, ImageTooLarge, NotAnImage

MEDIA_TYPE = "application/problem+json"
STATUSES: dict[type[UnhazeError], int] = {
    CorruptImage: 400,
    ImageTooLarge: 413,
    NotAnImage: 415,
    ImageError: 422,
    UsageError: 422,
    UnhazeError: 500,
}


class Problem(BaseModel):
    title: str
    status: int
    detail: str


def problem(status: int, detail: str, headers: Mapping[str, str] | None = None) -> JSONResponse:
    content = Problem(title=HTTPStatus(status).phrase, status=status, detail=detail)
    return JSONResponse(content.model_dump(), status, headers, MEDIA_TYPE)


def documented(descriptions: dict[int, str]) -> dict[int | str, dict[str, Any]]:
    content = {MEDIA_TYPE: {"schema": Problem.model_json_schema()}}
    return {code: {"description": text, "content": content} for code, text in descriptions.items()}


def answer_errors_as_problems(app: FastAPI) -> None:
    @app.exception_handler(UnhazeError)
    async def refused(_: Request, error: UnhazeError) -> JSONResponse:
        status = next(code for kind, code in STATUSES.items() if isinstance(error, kind))
        return problem(status, str(error))

    @app.exception_handler(HTTPException)
    async def failed(_: Request, error: HTTPException) -> JSONResponse:
        return problem(error.status_code, error.detail, error.headers)

    @app.exception_handler(RequestValidationError)
    async def invalid(_: Request, error: RequestValidationError) -> JSONResponse:
        first = error.errors()[0]
        return problem(422, f"{first['loc'][-1]}: {first['msg']}")
