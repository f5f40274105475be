// Gives Pi the MCP servers of a profile.
import { readFileSync } from "node:fs";
import { createMcpExtension } from "@earendil-works/pi-coding-agent";

export default async function addServers(pi) {
  const { isolated, servers } = JSON.parse(readFileSync(process.env.COATCHECK_PI_SERVERS, "utf8"));
  // --no-extensions drops Pi's own MCP support, and `builtin:mcp` would bring the user's mcp.json back with it.
  if (isolated) await createMcpExtension({ loadConfig: () => ({ servers: [], errors: [] }) })(pi);
  for (const [name, config] of Object.entries(servers)) pi.registerMcpServer(name, config);
}
