"""The AWS region and credentials, resolved as the AWS command line resolves them."""

import os
from typing import Any

from msgspec import Struct

from evalctl.models.connections import usable_key
from evalctl.models.failures import ChatError

TOKEN_VARIABLE = "AWS_BEARER_TOKEN_BEDROCK"

_SIGN_IN = f"Set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY or {TOKEN_VARIABLE}, or give --aws-profile."


class Account(Struct, frozen=True, kw_only=True):
    """`token` is a Bedrock API key, which stands in for credentials unless a profile was named."""

    session: Any
    region: str
    token: str | None
    secrets: tuple[str, ...]


def open_account(region: str | None, profile: str | None) -> Account:
    try:
        import boto3
        from botocore.exceptions import BotoCoreError, ClientError
    except ImportError:
        hint = "Install evalctl's `bedrock` extra, which is one package: python -m pip install boto3"
        raise ChatError("fatal", "Bedrock needs boto3, which is not installed", hint=hint) from None
    token = None if profile else usable_key(os.environ.get(TOKEN_VARIABLE), TOKEN_VARIABLE)
    try:
        session = boto3.Session(profile_name=profile, region_name=region)
        if not session.region_name:
            raise ChatError("fatal", "No AWS region is set", hint="Give --region, or set AWS_REGION.")
        secrets = (token,) if token else _credentials(session)
    except (BotoCoreError, ClientError, ValueError, OSError) as error:
        raise ChatError("fatal", "The AWS credentials do not resolve", str(error), hint=_SIGN_IN) from None
    return Account(session=session, region=session.region_name, token=token, secrets=secrets)


def _credentials(session: Any) -> tuple[str, ...]:
    credentials = session.get_credentials()
    if credentials is None:
        raise ChatError("fatal", "No AWS credentials were found", hint=_SIGN_IN)
    frozen = credentials.get_frozen_credentials()
    # These two travel in headers.
    usable_key(frozen.access_key, "AWS_ACCESS_KEY_ID")
    usable_key(frozen.token, "AWS_SESSION_TOKEN")
    return tuple(filter(None, (frozen.access_key, frozen.secret_key, frozen.token)))
