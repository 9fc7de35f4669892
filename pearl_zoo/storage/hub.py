"""Downloads from and uploads to the Hugging Face Hub, with a specific message for each kind of failure."""

import contextlib
import hashlib
import re
import tempfile
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from http import HTTPStatus
from pathlib import Path
from typing import Self

from huggingface_hub import CommitOperationAdd, CommitOperationDelete, HfApi, constants, errors, get_token
from huggingface_hub.utils import validate_repo_id

from pearl_zoo.errors import NotFoundError, PearlError, SB3FileError, StorageError, UsageError, warn
from pearl_zoo.storage.model_file import MANIFEST, MEMBERS
from pearl_zoo.utils.files import write_file

SCHEME = "hf://"
CARD = "README.md"
_SECOND_CARD = "README_pearl_zoo.md"  # where our card goes if the user has written the README
_TIMEOUT = 10.0  # seconds; the client itself would wait for ever on a network that drops packets
_LOG_IN = "Run `hf auth login`, or set HF_TOKEN"
_FAILURES = (errors.HTTPError, OSError)  # the first is the base of the HTTP library's errors


class _NotOursError(NotFoundError, SB3FileError):
    """A repository that may hold one of SB3's agents."""


@dataclass(frozen=True)
class Address:
    """A repository, and a branch, tag or commit of it."""

    repo_id: str
    revision: str = "main"

    @classmethod
    def parse(cls, text: str) -> Self:
        """Read `[hf://]user/repo[@revision]`."""
        repo_id, marker, revision = str(text).removeprefix(SCHEME).partition("@")
        # The revision becomes a path in the cache.
        is_well_formed = "/" in repo_id and (not marker or re.fullmatch(r"\w[\w+-]*([./]\w[\w+-]*)*", revision))
        with contextlib.suppress(errors.HFValidationError):
            validate_repo_id(repo_id)
            if is_well_formed:
                return cls(repo_id, revision) if marker else cls(repo_id)
        raise UsageError(
            f"{text!r:.200} is not a valid repository name. Write user/repo or user/repo@revision, using only "
            'letters, digits, "-", "_" and ".".'
        )

    def __str__(self) -> str:
        return SCHEME + self.repo_id + ("" if self.revision == "main" else f"@{self.revision}")


def download(source: str, *, also: Collection[str] = (), token: str | None = None) -> Path:
    """Return the folder in the standard cache that holds a repository's agent, and the files in `also`."""
    address = Address.parse(source)
    folder = fetch(address, [*MEMBERS, *also], token)
    if not (folder / MANIFEST).is_file():
        raise _NotOursError(
            f"{address} holds no pearl_zoo agent: it has no {MANIFEST}. If Stable-Baselines3 saved it, open it with "
            "`load` or pearl_zoo.from_sb3."
        )
    return folder


def fetch(address: Address, patterns: Collection[str], token: str | None = None) -> Path:
    """Bring the files that match into the cache. When the hub does not answer, the cached ones are used."""
    api = HfApi(token=_checked(token))
    options = {"repo_id": address.repo_id, "revision": address.revision, "allow_patterns": list(patterns)}
    with _explained(address, "download", "There is no cached copy, so try again when the hub is reachable."):
        try:
            commit = str(api.repo_info(address.repo_id, revision=address.revision, timeout=_TIMEOUT).sha)
        except _FAILURES as error:
            if not _is_outage(error):
                raise
            try:
                return Path(api.snapshot_download(**options, local_files_only=True))  # type: ignore[call-overload]
            except errors.LocalEntryNotFoundError:
                raise error from None
        # The client would point the cached branch at the new commit before it has the files.
        folder = Path(api.snapshot_download(**{**options, "revision": commit}))  # type: ignore[call-overload]
        if commit != address.revision:
            with contextlib.suppress(StorageError):  # a cache may be read-only
                write_file(folder.parents[1] / "refs" / address.revision, commit)
        return folder


def write_token(token: str | None) -> str:
    """Return the given token, or else the one that the user is logged in with."""
    token = _checked(token or get_token())
    if not token:
        raise UsageError(
            f"Publishing needs a Hugging Face token, and there is none. {_LOG_IN} to a token with write access."
        )
    return token


def upload(
    repo_id: str, files: Mapping[str, bytes], *, replaces: Collection[str], message: str, private: bool, token: str
) -> str:
    """Put `files` into the repository in one commit, which removes an earlier agent's `replaces`. Return its URL."""
    api, address = HfApi(token=token), Address(repo_id)
    with _explained(address, "upload to", "Your agent and its files are unchanged, so you can push again."):
        try:
            existing = api.repo_info(repo_id, revision=address.revision, timeout=_TIMEOUT)
        except (errors.RepositoryNotFoundError, errors.RevisionNotFoundError):
            api.create_repo(repo_id, private=private or None, exist_ok=True)
            present = []
        else:
            if private and existing.private is False:
                raise UsageError(
                    f"{repo_id} exists and is public, so nothing was uploaded. Make it private in its settings on "
                    "the hub, or choose another name."
                )
            present = api.list_repo_files(repo_id, revision=existing.sha)
        ours = {_SECOND_CARD, *(replaces if MANIFEST in present else ())}  # or else they are not an earlier agent's
        keeps_readme = CARD in present and not _has_unedited_card(api, repo_id, existing.sha)
        if keeps_readme:
            files = {_SECOND_CARD if name == CARD else name: content for name, content in files.items()}
        stale = ours - {CARD, *files}
        removals = [CommitOperationDelete(name) for name in present if name in stale]
        additions = [CommitOperationAdd(name, content) for name, content in files.items()]
        api.create_commit(repo_id, [*removals, *additions], commit_message=message)
    if keeps_readme:
        message = (
            f"The {CARD} of {repo_id} may hold your own text, so it is unchanged, and the new model card is "
            f"{_SECOND_CARD}. To let a push write {CARD}, delete that file on the hub."
        )
        warn(message)
    return f"{api.endpoint}/{repo_id}"


def with_checksum(card: bytes) -> bytes:
    """End a model card with a hidden line, from which a later upload can tell that nobody has edited the card."""
    return card + f"\n<!-- pearl_zoo checksum {hashlib.sha256(card).hexdigest()} -->\n".encode()


def _has_unedited_card(api: HfApi, repo_id: str, commit: str | None) -> bool:
    with tempfile.TemporaryDirectory() as cache:
        content = Path(api.hf_hub_download(repo_id, CARD, revision=commit, cache_dir=cache)).read_bytes()
    return content == with_checksum(content.removesuffix(b"\n").rpartition(b"\n")[0])


def _checked(token: str | None) -> str | None:
    """The HTTP library would refuse such a token too, but with the token in its message."""
    if token is not None and not (isinstance(token, str) and re.fullmatch(r"[!-~]+", token)):
        raise UsageError("The Hugging Face token is empty, or contains a space or an invalid character. Copy it again.")
    return token


def _status(error: BaseException | None) -> int | None:
    return error.response.status_code if isinstance(error, errors.HfHubHTTPError) else None


def _is_outage(error: Exception) -> bool:
    status = _status(error)
    return status is None or status == HTTPStatus.TOO_MANY_REQUESTS or status >= HTTPStatus.INTERNAL_SERVER_ERROR


@contextlib.contextmanager
def _explained(address: Address, verb: str, remedy: str) -> Iterator[None]:
    try:
        yield
    except PearlError:
        raise
    except errors.RevisionNotFoundError as error:
        raise NotFoundError(
            f"{address.repo_id} has no revision {address.revision!r}. Name one of its branches, tags or commits."
        ) from error
    except errors.GatedRepoError as error:
        raise UsageError(
            f"{address.repo_id} is gated. Request access on its page, and then log in. {_LOG_IN}."
        ) from error
    except errors.RepositoryNotFoundError as error:
        raise NotFoundError(
            f"There is no repository {address.repo_id} on the hub, or it is private. Check the name. For a private "
            f"one: {_LOG_IN} to a token with read access."
        ) from error
    except (*_FAILURES, RuntimeError, ValueError) as error:  # the client raises the last two from LFS transfers
        raise _transfer_error(error, f"Cannot {verb} {address}", remedy) from error


def _transfer_error(error: Exception, subject: str, remedy: str) -> PearlError:
    status, cause = _status(error), " ".join(str(getattr(error, "server_message", None) or error).split()).rstrip(".")
    if status == HTTPStatus.UNAUTHORIZED:
        return UsageError(f"{subject}: the hub does not accept the token. {_LOG_IN} to a valid token.")
    if status == HTTPStatus.FORBIDDEN:
        return UsageError(
            f"{subject}: the token does not have permission. Check the user name in the address, and the token's "
            "permissions."
        )
    if isinstance(error, errors.OfflineModeIsEnabled):
        return StorageError(f"{subject}: HF_HUB_OFFLINE is set, and this needs the hub. Unset it, and try again.")
    if status is not None:
        return StorageError(f"{subject}: the hub answered {status} ({cause:.300}). {remedy}")
    if isinstance(error, errors.HTTPError):
        return StorageError(f"{subject}: there is no connection to {constants.ENDPOINT} ({cause:.300}). {remedy}")
    return StorageError(f"{subject}: {cause:.300}. {remedy}")
