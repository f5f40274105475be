"""What Codex's app server may not be asked for.

It reads its configuration anew for each thread, and an editor can add to that.
"""

from coatcheck.agents.codex.config import active_provider, managed_config, user_config
from coatcheck.agents.contract import Invocation
from coatcheck.agents.settings_files import merged, table
from coatcheck.model.errors import LaunchError
from coatcheck.model.jsonio import Json, member

_OPENINGS = ("thread/start", "thread/resume", "thread/fork")
_ADDRESS_KEYS = ("model_providers", "openai_base_url")


class CodexEditorCheck:
    """Only the providers that were known at the launch are routed."""

    def __init__(self, invocation: Invocation) -> None:
        self._invocation = invocation
        self._routed = self._providers()

    def __call__(self, method: str, params: Json) -> None:
        if method not in _OPENINGS:
            return
        overrides = member(params, "config")
        if key := next((key for key in _ADDRESS_KEYS for given in overrides if given.split(".")[0] == key), None):
            raise LaunchError(f"the editor sets {key}, which would bypass the gateway. Set it in Codex's config.toml")
        chosen = member(params).get("modelProvider") or overrides.get("model_provider") or "openai"
        # A thread that is resumed goes back to its own provider, which may be any of them.
        if not {str(chosen), *self._providers()} <= self._routed:
            raise LaunchError(
                "a provider was added or chosen since Codex started, and would bypass the gateway. "
                "Set it in Codex's config.toml, and restart Codex in the editor"
            )

    def _providers(self) -> set[str]:
        config = merged(user_config(self._invocation), *managed_config(self._invocation).values())
        return {"openai", active_provider(self._invocation.arguments, config), *table(config, "model_providers")}
