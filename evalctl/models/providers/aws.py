"""The AWS region and credentials, resolved as the AWS command line resolves them."""

import os
from collections.abc import Iterator
from contextlib import contextmanager

from evalctl.models.connections import usable_key
from evalctl.models.failures import ChatError

TOKEN_VARIABLE = "AWS_BEARER_TOKEN_BEDROCK"

_SIGN_IN = f"Set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY or {TOKEN_VARIABLE}, or give --aws-profile."


class AwsAccount:
    """The AWS session, region and credentials that calls to Bedrock are made with.

    `token` is a Bedrock API key, which stands in for credentials unless a profile was named.
    `secrets` are all the credentials that have been used so far.
    """

    def __init__(self, region: str | None, profile: str | None) -> None:
        try:
            import boto3
        except ImportError:
            hint = "Install evalctl's `bedrock` extra, which is one package: python -m pip install boto3"
            raise ChatError("fatal", "Bedrock needs boto3, which is not installed", hint=hint) from None
        self.token = None if profile else usable_key(os.environ.get(TOKEN_VARIABLE), TOKEN_VARIABLE)
        self.secrets = frozenset(filter(None, [self.token]))
        with _resolving():
            self.session = boto3.Session(profile_name=profile, region_name=region)
            self.region: str = self.session.region_name
        if not self.region:
            raise ChatError("fatal", "No AWS region is set", hint="Give --region, or set AWS_REGION.")
        self.credentials()

    def credentials(self) -> tuple[str | None, str | None, str | None]:
        """The key's id, its secret and the session token. Renewing them may block."""
        if self.token:
            return None, None, None
        with _resolving():
            if (found := self.session.get_credentials()) is None:
                raise ChatError("fatal", "No AWS credentials were found", hint=_SIGN_IN)
            frozen = found.get_frozen_credentials()
        credentials = (frozen.access_key, frozen.secret_key, frozen.token)
        self.secrets |= frozenset(filter(None, credentials))
        usable_key(frozen.access_key, "AWS_ACCESS_KEY_ID")
        usable_key(frozen.token, "AWS_SESSION_TOKEN")
        return credentials


@contextmanager
def _resolving() -> Iterator[None]:
    from botocore.exceptions import BotoCoreError, ClientError

    try:
        yield
    except (BotoCoreError, ClientError, RuntimeError, ValueError, OSError) as error:
        raise ChatError("fatal", "The AWS credentials do not resolve", str(error), hint=_SIGN_IN) from None
