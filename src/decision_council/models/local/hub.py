"""Files from the Hugging Face hub, kept in the hub's own cache."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from decision_council.errors import InputError

Notify = Callable[[str], None]
PATIENCE = 5  # seconds for the hub's first answer; a download has the client's own, longer limit


class HubRefused(InputError):
    """The hub answered, and the answer was no."""


class Missing(HubRefused):
    """The repository is there, but not this file."""


class Unreachable(InputError):
    """The hub gave no usable answer."""


def cached(repo: str, file: str) -> Path | None:
    from huggingface_hub import try_to_load_from_cache

    with _explained(repo, file):
        found = try_to_load_from_cache(repo, file)
    return Path(found) if isinstance(found, str) else None


def fetch(repo: str, file: str, notify: Notify) -> Path:
    """The hub's client draws the progress bar, on stderr and only for a terminal."""
    import huggingface_hub as hub

    if found := cached(repo, file):
        return found
    with _explained(repo, file):
        # Asked first because the download itself retries a dead network for minutes.
        size = hub.get_hf_file_metadata(hub.hf_hub_url(repo, file), timeout=PATIENCE).size
        if size and file.lower().endswith((".gguf", ".safetensors")):
            amount = f"{size / 1e9:.1f} GB" if size >= 1e9 else f"{size / 1e6:.0f} MB"
            notify(f"Downloading {repo}/{file} ({amount}). This happens once.")
        return Path(hub.hf_hub_download(repo, file))


@contextmanager
def _explained(repo: str, file: str) -> Iterator[None]:
    import httpx2
    from huggingface_hub import constants, errors

    def unreachable(cause: object) -> Unreachable:
        return Unreachable(
            f"Cannot reach the model hub to download {repo} ({cause}). "
            "Check the connection and try again, or name a file on this machine: local:PATH."
        )

    try:
        yield
    except errors.HFValidationError as error:
        raise InputError(f"{repo} is not a valid repository name. Check its spelling.") from error
    except ValueError as error:
        if "proxy" not in str(error):
            raise
        raise Unreachable(
            f"Cannot download {repo}: the proxy in ALL_PROXY, HTTPS_PROXY or HTTP_PROXY must start with "
            "http://, https:// or socks5://."
        ) from None
    except errors.HfHubHTTPError as error:
        status = error.response.status_code
        if status == 429 or status >= 500:
            raise unreachable(f"HTTP {status}") from error
        if isinstance(error, errors.RemoteEntryNotFoundError):
            raise Missing(
                f"{repo} has no {file}. Name one of its GGUF files: local:{repo}/FILE.gguf."
            ) from error
        raise HubRefused(
            f"The model hub refused {repo}/{file} (HTTP {status}). Check the spelling; "
            "a private or gated model needs HF_TOKEN."
        ) from error
    except (
        httpx2.HTTPError,
        ConnectionError,
        errors.LocalEntryNotFoundError,
        errors.XetDownloadError,
    ) as error:
        raise unreachable(str(error).partition("\n")[0] or type(error).__name__) from error
    except (OSError, RuntimeError) as error:  # the Xet downloader reports a full disk as the latter
        raise InputError(
            f"Cannot download {repo}/{file} into {constants.HF_HUB_CACHE}: {error}. "
            "Free some space, or set HF_HOME to another folder."
        ) from error
