"""The options that say where the world is served."""

from evalctl.contract.credentials import mask_url
from evalctl.suites.option import OptionGroup, option


class ServingOptions(OptionGroup):
    """Where the world is served. A resume inherits neither, since a stored run must not open a port."""

    serve: str | None = option(
        "--serve",
        value="[HOST:]PORT",
        help="Serve the world at this address (default: a free port on loopback).",
        lifetime="participant",
        accepts=str | int,
        read=lambda _, given: str(given),
    )
    public_url: str | None = option(
        "--public-url",
        value="URL",
        echo=mask_url,
        help="The URL at which the agent reaches that address, as through a tunnel.",
        lifetime="participant",
    )
