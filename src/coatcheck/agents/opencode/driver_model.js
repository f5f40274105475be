// Over ACP opencode falls back on its maker's hosted model, which the user may never have chosen.
// This puts the model that `opencode run` would take in its place.
import { readFileSync } from "node:fs";
import { join } from "node:path";

function recentModels(stateFolder) {
  try {
    return [...JSON.parse(readFileSync(join(stateFolder, "model.json"), "utf8")).recent];
  } catch {
    return [];
  }
}

export default async ({ client }) => ({
  "chat.message": async (_input, { message }) => {
    const { providers, default: best } = (await client.config.providers()).data;
    if (message.model.providerID !== "opencode" || message.model.modelID !== best.opencode) return;

    const config = (await client.config.get()).data;
    const configured = config.agent?.[message.agent]?.model ?? config.model;
    if (configured) {
      const [providerID, ...rest] = configured.split("/");
      message.model = { providerID, modelID: rest.join("/") };
      return;
    }
    const isOffered = (model) => providers.some(({ id, models }) => id === model?.providerID && models[model.modelID]);
    const named = Object.keys(config.provider ?? {});
    const first = providers.find(({ id }) => !named.length || named.includes(id));
    const recent = recentModels((await client.path.get()).data.state).find(isOffered);
    if (!recent && !first) throw new Error("coatcheck: none of opencode's configured providers is available.");
    message.model = recent ?? { providerID: first.id, modelID: best[first.id] };
  },
});
