"""Reading a request's pictures, and refusing too many bytes as they arrive."""

from dataclasses import dataclass

from fastapi import HTTPException, Request
from starlette.datastructures import UploadFile
from starlette.requests import ClientDisconnect
from starlette.types import Message


@dataclass(frozen=True)
class Upload:
    image: bytes
    infrared: bytes | None = None


async def read_upload(request: Request, max_bytes: int) -> Upload:
    too_large = HTTPException(413, f"The body is larger than {max_bytes:,} bytes.")
    if int(request.headers.get("content-length", 0)) > max_bytes:
        raise too_large
    received = 0

    async def counting() -> Message:
        nonlocal received
        message = await request.receive()
        received += len(message.get("body", b""))
        if received > max_bytes:
            raise too_large
        return message

    counted = Request(request.scope, counting)
    try:
        if not request.headers.get("content-type", "").lower().startswith("multipart/form-data"):
            return Upload(await counted.body())
        async with counted.form(max_files=2, max_fields=4) as form:
            files = {
                key: await one.read() for key, one in form.items() if isinstance(one, UploadFile)
            }
    except ClientDisconnect:
        raise HTTPException(400, "The upload broke off.") from None
    if "image" not in files:
        raise HTTPException(422, "The form has no file named 'image'.")
    return Upload(files["image"], files.get("infrared"))
