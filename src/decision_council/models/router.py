"""The real models behind the seam: sends each request to the built-in runtime or to a provider."""

import asyncio
from collections.abc import Callable

from decision_council.errors import InputError
from decision_council.models import choice, names, ollama
from decision_council.models.hosted import Hosted
from decision_council.models.local import Local, prepare
from decision_council.models.names import is_local
from decision_council.models.seam import Request, Response
from decision_council.models.traits import with_traits
from decision_council.protocol.spec import Setup


def prepared(setup: Setup, notify: Callable[[str], None]) -> Setup:
    """Downloads any built-in model, names the one that will really answer, and asks Ollama about its own."""
    cards = {
        name: ollama.card(names.endpoint(name, None, None), names.split(name)[1])
        for name in setup.every_model
        if names.split(name)[0] == "ollama"
    }
    if "local:" in setup.every_model and (notice := choice.unused_key_notice()):
        notify(notice)
    real = {name: prepare(name, notify) for name in setup.every_model if is_local(name)}
    if not (cards or real):
        return setup
    lists = ("models", "reviewer_models", "small_models", "capable_models")
    named = {key: tuple(real.get(name, name) for name in getattr(setup, key)) for key in lists}
    return with_traits(
        setup.model_copy(update={**named, "chair": real.get(setup.chair or "", setup.chair)}), cards
    )


class Router:
    """Keeps connections open between runs. Use one for each event loop."""

    def __init__(self) -> None:
        self._hosted: dict[tuple[str | None, str | None], Hosted] = {}
        self._local: Local | None = None

    def _provider(self, setup: Setup) -> Hosted:
        access = (setup.base_url, setup.api_key_env)
        if access not in self._hosted:
            self._hosted[access] = Hosted(*access)
        return self._hosted[access]

    async def load(self, setup: Setup, name: str) -> None:
        """Does the slow imports, so that they count against no call's timeout."""
        if is_local(name) or self._provider(setup).has(name):
            return
        try:
            await asyncio.to_thread(self._provider(setup).load, name)
        except InputError:
            raise
        except Exception:  # such as an unusable proxy setting: the call meets it again, and reports it
            return

    async def ask(self, setup: Setup, request: Request) -> Response:
        if not is_local(request.model):
            return await self._provider(setup)(request)
        self._local = self._local or Local(setup.threads)
        return await self._local(request)

    async def aclose(self) -> None:
        for hosted in self._hosted.values():
            await hosted.aclose()
        if self._local:
            await self._local.aclose()
