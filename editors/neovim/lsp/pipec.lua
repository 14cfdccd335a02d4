---@type vim.lsp.Config
return {
  cmd = { "pipec", "lsp" },
  filetypes = { "pipeline" },
  root_markers = { ".git", "Cargo.toml" },
}
