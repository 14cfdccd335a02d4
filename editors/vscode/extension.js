const { workspace } = require("vscode");
const { LanguageClient } = require("vscode-languageclient/node");

/** @param {import("vscode").ExtensionContext} context @returns {Promise<void>} */
exports.activate = (context) => {
  const settings = workspace.getConfiguration("pipeline");
  const client = new LanguageClient(
    "pipeline",
    "Pipeline",
    { command: settings.get("pipec"), args: ["lsp"] },
    {
      documentSelector: [{ language: "pipeline" }],
      initializationOptions: { includePaths: settings.get("includePaths") },
    },
  );
  context.subscriptions.push(client);
  return client.start();
};
