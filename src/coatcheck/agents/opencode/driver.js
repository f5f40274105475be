// opencode allows nearly everything by default. This makes it ask its driver, and leaves what the user denies denied.
const HARMLESS = ["read", "glob", "grep", "list", "lsp", "skill", "task", "todowrite", "invalid"];
// The rule for "*" would replace these of opencode's.
const OWN_DEFAULTS = {
  read: { "*": "allow", "*.env": "ask", "*.env.*": "ask", "*.env.example": "allow" },
  question: "deny",
  plan_enter: "deny",
  plan_exit: "deny",
};
const trusted = JSON.parse(process.env.COATCHECK_TRUSTED_SERVERS).map((name) => `${name.replace(/[^\w-]/g, "_")}_*`);
const free = [...HARMLESS, ...trusted];

const allowed = Object.fromEntries(free.map((name) => [name, "allow"]));
const asking = (rule) =>
  typeof rule === "string"
    ? rule.replace("allow", "ask")
    : Object.fromEntries(Object.entries(rule).map(([pattern, action]) => [pattern, asking(action)]));

/** The last rule that matches wins. */
function tightened(rules = {}) {
  const result = {};
  for (const [name, rule] of Object.entries(typeof rules === "string" ? { "*": rules } : rules)) {
    if (name === "*" && rule !== "deny") continue;
    result[name] = free.includes(name) || name === "external_directory" ? rule : asking(rule);
  }
  return result;
}

export default async ({ client }) => ({
  config: async (config) => {
    const own = tightened(config.permission);
    const defaults = { "*": "ask", ...allowed, ...OWN_DEFAULTS };
    for (const name of Object.keys(own)) delete defaults[name];
    config.permission = own["*"] ? own : { ...defaults, ...own };
    for (const agent of Object.values(config.agent ?? {})) agent.permission &&= tightened(agent.permission);
    config.experimental = { ...config.experimental, continue_loop_on_deny: true };
  },
  // Over ACP opencode passes on no request of a sub-agent, which would then wait for ever.
  event: async ({ event: { type, properties } }) => {
    if (type !== "permission.asked") return;
    const { data: session } = await client.session.get({ path: { id: properties.sessionID } });
    if (!session?.parentID) return;
    await client.postSessionIdPermissionsPermissionId({
      path: { id: properties.sessionID, permissionID: properties.id },
      body: { response: process.env.COATCHECK_APPROVAL === "all" ? "once" : "reject" },
    });
  },
});
