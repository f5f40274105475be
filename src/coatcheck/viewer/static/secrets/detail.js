// One secret: where it comes from, who received it, and where it was used. No value is shown here.

import { setup } from "../shell/api.js";
import { badge, facts, h } from "../shell/dom.js";
import { dayAndMinute } from "../shell/format.js";
import { t } from "../shell/i18n.js";
import { backToList, projectName } from "../shell/listing.js";
import { href } from "../shell/route.js";
import { action, notice } from "../shell/states.js";
import { allowButton, change, permitButton } from "./changes.js";
import { exposureText, isCertain, isExposed, placeText, whyMasked } from "./words.js";

/** @param {Api.SecretView} secret */
export function stateBadge({ audit, allowed }) {
  if (allowed) return badge(t("Not masked"), "warn");
  if (isExposed(audit)) return badge(isCertain(audit) ? t("Sent in clear") : t("May have been sent"), "bad");
  return audit.exposures.length > 0 && badge(t("Dealt with"));
}

/** @param {Api.SecretView} secret */
export function secretDetail(secret) {
  const { audit, allowed, detector } = secret;
  const { id, project, type } = audit;
  const label = audit.label || t("A value");
  const again = () => change("disallow", { project, secret: id }, t("It is masked again wherever it is found."));
  const toggle = allowed
    ? action(t("Mask it again"), again, { "data-key": "allow" })
    : detector && allowButton(project, { secret: id }, label, "allow");
  const why = detector ? whyMasked(detector, type) : t("The vault no longer holds its value");
  return h(
    "article",
    { class: "secret" },
    h(
      "header",
      { class: "title" },
      backToList(),
      h("div", { class: "heading" }, h("h2", {}, label), toggle),
      facts(stateBadge(secret), h("span", { title: project }, projectName(project)), type, h("code", {}, id)),
    ),
    allowed
      ? notice("warn", t("You said that this is not a secret, so providers receive it in clear."))
      : verdict(audit),
    section(t("Exposures"), audit.exposures.map(exposureLine)),
    section(
      t("Where it comes from"),
      allowed ? [] : [line(why), ...audit.sources.map((each) => line(h("code", {}, each)))],
    ),
    section(
      t("Uses"),
      audit.uses.map((use, at) => useLine(secret, use, secret.use_permits[at])),
    ),
    section(
      t("Permitted places"),
      secret.permits.map((permit) => permitLine(audit, permit)),
    ),
    section(
      t("Agents' own transcripts that hold it"),
      audit.transcripts.map(({ session, agent }) => line(sessionLink(session), facts(agent))),
    ),
  );
}

/** @param {Api.AuditedSecret} audit */
function verdict(audit) {
  if (!audit.exposures.length) return notice("good", t("No provider is known to have received it in clear."));
  const isOpen = isExposed(audit);
  const body = { project: audit.project, secret: audit.id, dealt_with: isOpen };
  const mark = () => change("resolve", body, isOpen ? t("Marked as dealt with.") : t("Marked as open again."));
  const toggle = action(isOpen ? t("Mark as dealt with") : t("Mark as open"), mark, { "data-key": "resolve" });
  const text = isOpen
    ? t("Rotate this secret: issue a new one, and revoke this one. Masking cannot take back what was sent.")
    : t("Its exposures are marked as dealt with.");
  return notice(isOpen ? "bad" : "", text, h("div", { class: "next" }, toggle));
}

/** @param {string} title @param {Child[]} lines */
function section(title, lines) {
  return lines.length > 0 && h("section", {}, h("h3", {}, title), h("ul", { class: "lines card" }, lines));
}

/** @param {Child} what @param {Child} [about] @param {Child} [end] */
function line(what, about, end) {
  return h("li", {}, h("div", {}, h("div", {}, what), about), end);
}

/** @param {string} id */
function sessionLink(id) {
  const name = setup.titles[id] || t("Session {id}", { id: id.slice(0, 8) });
  return setup.keeps_history ? h("a", { href: href("sessions", id) }, name) : name;
}

/** @param {Api.Exposure} exposure */
function exposureLine(exposure) {
  const about = facts(dayAndMinute(exposure.time), sessionLink(exposure.session));
  return line(exposureText(exposure), about, exposure.dealt_with && badge(t("Dealt with")));
}

/** @param {Api.SecretView} secret @param {Api.SessionUse} use @param {Api.Permit | null} permit */
function useLine({ audit }, use, permit) {
  const place = { place: placeText(use.destination_kind, use.destination) };
  const what = use.outcome === "blocked" ? t("Blocked on its way to {place}", place) : t("Given to {place}", place);
  const times = use.count > 1 && t("{n} times", { n: use.count });
  const about = facts(dayAndMinute(use.time), use.tool, times, sessionLink(use.session));
  return line(what, about, permit && permitButton(audit.project, audit.id, audit.label, permit));
}

/** @param {Api.AuditedSecret} audit @param {Api.Permit} permit */
function permitLine({ project, id, label }, permit) {
  const place = placeText(permit.kind, permit.pattern);
  const done = t("{secret} may no longer go to {place}.", { secret: label, place });
  const revoke = () => change("revoke", { project, secret: id, permit }, done);
  return line(place, null, action(t("Revoke"), revoke, { "data-key": `revoke ${permit.kind} ${permit.pattern}` }));
}
