"""Who may call a route: the full token, the read-only token, or a signed link."""

import hmac
import time
from typing import Annotated

from fastapi import Depends, HTTPException
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer

from synth.service.api.service import Service, TheService

LINK_SECONDS = 24 * 3600
Bearer = Annotated[HTTPAuthorizationCredentials | None, Depends(HTTPBearer(auto_error=False))]


async def check_token(service: TheService, bearer: Bearer) -> bool:
    """True for the full token and false for the read-only one. Any other is refused."""
    given = bearer.credentials.encode() if bearer else b""
    full, reading = (hmac.compare_digest(given, token.encode()) for token in (service.token, service.read_token))
    if not (full or reading):
        raise HTTPException(
            401,
            "A valid token is needed. `synth serve` prints them; set SYNTH_TOKEN to one.",
            {"WWW-Authenticate": "Bearer"},
        )
    return full


HasFullToken = Annotated[bool, Depends(check_token)]


async def require_full_token(full: HasFullToken) -> None:
    """Refuse the read-only token too."""
    if not full:
        raise HTTPException(403, "The read-only token can only watch jobs and download datasets and models.")


def sign(service: Service, job: str, expires: int | None = None) -> str:
    """A signature with which a plain link, which can carry no header, reads one job's archives and files for a day."""
    expires = expires or int(time.time()) + LINK_SECONDS
    return f"{expires}.{hmac.digest(service.read_token.encode(), f'{job}.{expires}'.encode(), 'sha256').hex()}"


async def require_signature_or_token(job: str, service: TheService, bearer: Bearer, signature: str = "") -> None:
    """Let through a fresh signature for this job, or either token."""
    expires = signature.partition(".")[0]
    fresh = expires.isascii() and expires.isdecimal() and len(expires) < 12 and int(expires) > time.time()
    if not (fresh and hmac.compare_digest(signature.encode(), sign(service, job, int(expires)).encode())):
        await check_token(service, bearer)


ANY_TOKEN, FULL_TOKEN = [Depends(check_token)], [Depends(require_full_token)]
