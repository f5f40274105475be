// Pi asks for no approvals by itself. This asks its driver, through a dialog that the driver knows by its title.
const TITLE = "coatcheck:approval";
// The calls that a codemode script makes come here one by one.
const HARMLESS = new Set(["read", "grep", "find", "ls", "tool_search", "codemode"]);
const trusted = JSON.parse(process.env.COATCHECK_TRUSTED_SERVERS).map((name) => `mcp__${name.replace(/\W/g, "_")}__`);

export default function askFirst(pi) {
  pi.on("tool_call", async ({ toolName, toolCallId, input }, { ui, signal }) => {
    if (HARMLESS.has(toolName) || trusted.some((prefix) => toolName.startsWith(prefix))) return undefined;
    const granted = await ui.confirm(TITLE, JSON.stringify({ toolName, toolCallId, input }), { signal });
    return granted ? undefined : { block: true, reason: "The user did not approve this call." };
  });
}
