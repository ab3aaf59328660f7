"""The real models behind the seam: sends each request to the built-in runtime or to a provider."""

import asyncio
from collections.abc import Callable
from typing import TYPE_CHECKING

from decision_council.errors import InputError
from decision_council.models.names import is_local
from decision_council.models.seam import Request, Response
from decision_council.models.traits import with_traits
from decision_council.protocol.spec import Setup

if TYPE_CHECKING:
    from decision_council.models.hosted import Hosted
    from decision_council.models.local import Local


def prepared(setup: Setup, notify: Callable[[str], None]) -> Setup:
    """Downloads any built-in model, and names the one that will really answer."""
    if not any(map(is_local, setup.every_model)):
        return setup
    from decision_council.models.local import prepare

    real = {name: prepare(name, notify) if is_local(name) else name for name in setup.every_model}
    named = setup.model_copy(
        update={
            "models": tuple(real[name] for name in setup.models),
            "reviewer_models": tuple(real[name] for name in setup.reviewer_models),
            "chair": real.get(setup.chair or ""),
        }
    )
    return with_traits(named)


class Router:
    """Keeps connections open between runs. Use one for each event loop."""

    def __init__(self) -> None:
        self._hosted: dict[tuple[str | None, str | None], Hosted] = {}
        self._local: Local | None = None

    def _provider(self, setup: Setup) -> "Hosted":
        from decision_council.models.hosted import Hosted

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
        from decision_council.models.local import Local

        self._local = self._local or Local(setup.threads)
        return await self._local(request)

    async def aclose(self) -> None:
        for hosted in self._hosted.values():
            await hosted.aclose()
        if self._local:
            await self._local.aclose()
