"""Judging the calls of one reply: what each secret's destinations are, and whether the call may run."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import re2

from coatcheck.masking.blocking import Refusal
from coatcheck.masking.destinations import reasons
from coatcheck.masking.destinations.cargo import FromFile, FromPlaceholder
from coatcheck.masking.destinations.contents import origin_of, secrets_of
from coatcheck.masking.destinations.conversation import Conversation
from coatcheck.masking.destinations.dead_text import left_by_another_session
from coatcheck.masking.destinations.kept_folder import kept_folder
from coatcheck.masking.destinations.permits import covers, narrowest_permit
from coatcheck.masking.destinations.rules import PROSE, Credential, remember_written_hosts
from coatcheck.masking.destinations.surroundings import Surroundings
from coatcheck.masking.destinations.trace import Flow, Trace
from coatcheck.masking.destinations.tracing import network_signs, trace_call
from coatcheck.masking.knowledge import Knowledge, Scope
from coatcheck.masking.placeholders import LITERAL
from coatcheck.masking.policy import restores_anywhere
from coatcheck.masking.syntax import Originals, Reading
from coatcheck.model.destinations import BlockCause, CallBlock, Destination, SecretUse
from coatcheck.model.exchange import ToolCall
from coatcheck.model.findings import Secret, Spelling

_OTHER_SIGNS = (
    r"(?i:coatcheck|\.env|host|server|config\.toml|settings\.json|\.gitignore|url|vault|trusted"
    r"|\$\{?\w*(?:key|token|secret|pass)|printenv|\benv *[|>])"
    r"|(?:\b|\\n)(?:cp|mv|cat|install|rsync) [^;&|]*"
    r"(?i:secret|credential|account|adminsdk|auth|token|kube|\.(?:pem|key|p8|cnf)|id_|rc\b|vars\b|pgpass|\.properties)"
)
_MOST_REFUSALS_FOR_A_FILE = 3
_BACKUP_ENDING = re.compile(r"(?i)~|[._-](?:ba?k|back|old|orig|save|tmp|prev|before|\d)[\w.-]*")


@dataclass(frozen=True, slots=True, repr=False)
class Verdict:
    trace: Trace
    uses: tuple[SecretUse, ...]
    refusal: Refusal | None


class _Delivery(NamedTuple):
    secret: Secret
    flow: Flow


def may_concern_us(arguments: bytes) -> bool:
    """Whether a call without a placeholder may name a host, a secret's variable or file, or coatcheck."""
    return bool(_signs().search(arguments))


@cache
def _signs() -> Any:
    return re2.compile(f"{network_signs()}|{_OTHER_SIGNS}".encode())


class DestinationJudge:
    """The decision, for the calls of one reply, whether each credential may go where a call takes it."""

    def __init__(
        self, knowledge: Knowledge, session: Scope, surroundings: Surroundings, conversation: Conversation
    ) -> None:
        self._knowledge = knowledge
        self._session = session
        self._surroundings = surroundings
        self._conversation = conversation
        self._credentials: dict[str, Credential] = {}
        self._new_ignore_lists: dict[Path, str] = {}
        """What the calls of this reply add to `.gitignore` files, none of which has run yet."""

    def judge(self, call: ToolCall, reading: Reading) -> Verdict:
        trace = self._trace(call, reading)
        flows = trace.all_flows()
        held = {
            (cargo, into_file): secrets_of(cargo, self._surroundings, self._session.name or "", into_file=into_file)
            for cargo, into_file in dict.fromkeys((flow.cargo, bool(flow.path)) for flow in flows)
        }
        deliveries = {
            (secret.value, flow.destination, flow.tool, type(flow.cargo), flow.is_forced): _Delivery(secret, flow)
            for flow in reversed(flows)
            for secret in held[flow.cargo, bool(flow.path)]
            if isinstance(flow.cargo, FromPlaceholder) or self._knowledge.is_credential(secret)
        }
        ordered = list(reversed(deliveries.values()))
        credentials = [each for each in ordered if self._knowledge.is_credential(each.secret)]
        secrets = [each.secret for each in credentials]
        uses = (self._use(each, secrets) for each in ordered if each.secret.kind != LITERAL)
        dead_text = (
            left_by_another_session(flow, self._knowledge, self._session, self._surroundings) for flow in flows
        )
        refusal = _loosening(trace) or next(filter(None, dead_text), None) or self._misplaced(call, credentials, trace)
        return Verdict(trace, tuple(dict.fromkeys(uses)), refusal)

    def remember_passed(self, call: ToolCall, verdict: Verdict) -> None:
        """Take note of what a call that is about to run reads and writes."""
        self._conversation.remember_passed(call)
        trace = verdict.trace
        self._new_ignore_lists = self._ignore_lists(trace)
        issued = (each.spelling for each in self._session.issued.placeholders)
        texts = [each.text for each in issued if self._knowledge.is_credential(each.secret)] if trace.written else []
        for path, written in trace.written.items():
            text, before = trace.markers.expanded(written), self._surroundings.read_text(path) or ""
            gains_credential = any(each in text and each not in before for each in texts)
            if gains_credential or self._surroundings.is_secret_file(path) or any(each in before for each in texts):
                remember_written_hosts(self._surroundings, path, text, gains_credential=gains_credential)

    def originals(self, call: ToolCall) -> Originals:
        """What the model may have copied from, for putting values back exactly as they were."""
        surroundings = self._surroundings
        return Originals(
            lambda path: surroundings.read_text(surroundings.resolve(path, self._folder_of(call))),
            self._conversation.results,
        )

    def _trace(self, call: ToolCall, reading: Reading) -> Trace:
        """Finding the shell's folder reads the whole conversation, so it is left out where no folder could matter."""
        surroundings, last_page = self._surroundings, self._conversation.last_page
        trace = trace_call(reading, surroundings, surroundings.folder, last_page)
        if (trace.flows or trace.written or trace.force_added) and (
            folder := self._folder_of(call)
        ) != surroundings.folder:
            return trace_call(reading, surroundings, folder, last_page)
        return trace

    def _folder_of(self, call: ToolCall) -> Path:
        return kept_folder(call.name, self._conversation, self._surroundings)

    def _misplaced(self, call: ToolCall, deliveries: list[_Delivery], trace: Trace) -> Refusal | None:
        @cache
        def would_commit(path: Path) -> bool:
            is_forced = any(map(path.is_relative_to, trace.force_added))
            return is_forced or self._surroundings.would_commit(path, self._ignore_lists(trace))

        refused = []
        for each in deliveries:
            if _is_backup(each.flow) and not trace.force_added:
                continue
            if not self._is_waived(each, call) and (cause := self._objection(each, would_commit)):
                refused.append((each, cause))
                # Each refusal for a file may cost a search of the repository.
                if each.flow.path and len(refused) >= _MOST_REFUSALS_FOR_A_FILE:
                    break
        if not refused:
            return None
        first, cause = refused[0]
        secrets = [each.secret for each, _ in refused if each.flow.destination == first.flow.destination]
        # `vault permit` must find a secret that the model has only named.
        self._knowledge.placeholders([Spelling(secret.value, secret) for secret in secrets], None)
        destination = _without_values(first.flow.destination, [each.secret for each in deliveries])
        permit = narrowest_permit(destination) if destination == first.flow.destination else None
        blocks = [
            CallBlock(cause, first.flow.argument, self._credential(secret).id, _label(secret), destination, permit)
            for secret in secrets
        ]
        origin = origin_of(first.flow.cargo, self._surroundings)
        reason = reasons.destination_reason(blocks, origin, _occasion(first.flow))
        return Refusal(blocks[0], reason)

    def _is_waived(self, delivery: _Delivery, call: ToolCall) -> bool:
        """Whether the destination needs no judging, or the user has let the secret go there."""
        secret, flow = delivery
        tools, settings = (flow.tool, call.name), self._knowledge.settings
        if flow.destination.kind in ("program", "tool") or any(restores_anywhere(tool, settings) for tool in tools):
            return True
        permits = self._surroundings.permits(self._credential(secret).id, secret.label)
        return any(covers(permit, flow.destination, tool) for permit in permits for tool in tools)

    def _objection(self, delivery: _Delivery, would_commit: Callable[[Path], bool]) -> BlockCause | None:
        flow, credential = delivery.flow, self._credential(delivery.secret)
        destination = flow.destination
        if destination.kind == "published":
            return BlockCause.PUBLISHED
        if not destination.name:
            return BlockCause.UNKNOWN_DESTINATION
        if flow.path is None:
            return None if credential.belongs_at(destination.name) else BlockCause.HOST
        if credential.is_in(flow.path) and not flow.is_forced:
            return None
        if would_commit(flow.path):
            return None if credential.is_committed_beside(flow.path) else BlockCause.COMMITTED_FILE
        return BlockCause.PROSE_FILE if flow.path.suffix.lower() in PROSE else None

    def _ignore_lists(self, trace: Trace) -> dict[Path, str]:
        lists = {
            path: trace.markers.expanded(text) for path, text in trace.written.items() if path.name == ".gitignore"
        }
        earlier = self._new_ignore_lists
        return earlier | {path: f"{earlier.get(path, '')}\n{text}" for path, text in lists.items()}

    def _credential(self, secret: Secret) -> Credential:
        if secret.value not in self._credentials:
            issued = (each for each in self._session.issued.placeholders if each.spelling.secret.value == secret.value)
            spellings = {self._knowledge.write(each): each.spelling.text for each in issued}
            secret_id = self._knowledge.secret_id(secret)
            self._credentials[secret.value] = Credential(
                secret, secret_id, spellings, self._surroundings, self._conversation
            )
        return self._credentials[secret.value]

    def _use(self, delivery: _Delivery, secrets: list[Secret]) -> SecretUse:
        secret, flow = delivery
        return SecretUse(self._knowledge.secret_id(secret), _label(secret), _without_values(flow.destination, secrets))


def _loosening(trace: Trace) -> Refusal | None:
    if not trace.loosening:
        return None
    argument, how = trace.loosening
    return Refusal(CallBlock(BlockCause.LOOSENS_PROTECTION, argument), reasons.loosening_reason(argument, how))


def _is_backup(flow: Flow) -> bool:
    """A model that copies `.env` to `.env.bak` knows what the copy holds, and whoever sees its name does too."""
    source, target = str(flow.cargo.path) if isinstance(flow.cargo, FromFile) else "", str(flow.path)
    return bool(source and target.startswith(source) and _BACKUP_ENDING.fullmatch(target, len(source)))


def _occasion(flow: Flow) -> reasons.Occasion | None:
    if flow.is_forced:
        return "forced"
    if flow.path and flow.path.suffix.lower() in PROSE:
        return "prose"
    return "copy" if flow.path and isinstance(flow.cargo, FromFile) else None


def _label(secret: Secret) -> str:
    return secret.label or secret.kind


def _without_values(destination: Destination, secrets: list[Secret]) -> Destination:
    """A secret may be part of a host's or a file's name."""
    name = destination.name
    for secret in secrets:
        if not secret.weak and secret.value.lower() in name.lower():
            name = re.sub(re.escape(secret.value), f"<{_label(secret)}>", name, flags=re.IGNORECASE)
    return Destination(destination.kind, name)
